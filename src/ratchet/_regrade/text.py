"""A regrading, for the terminal."""

from ratchet._regrade.command import Regrading
from ratchet._terminal import listing

_MOST_FLIPS = 20


def render(report: Regrading) -> str:
    changed = report.changed
    lines = [
        f"Wrote {report.results}. Runs regraded: {report.regraded:,}. Changed: {len(changed):,}."
    ]
    lines += [
        f"{flip.version}, {flip.case}: {flip.before} -> {flip.after}. {flip.reason}".rstrip()
        for flip in changed[:_MOST_FLIPS]
    ]
    if len(changed) > _MOST_FLIPS:
        lines.append("--json lists the rest.")
    if report.unmatched:
        lines.append(
            f"Now invalid, as the config has no such case with the same input: "
            f"{listing(report.unmatched)}. Use the settings that the eval had."
        )
    return "\n".join(lines)
