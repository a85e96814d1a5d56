"""A comparison, for the terminal."""

from collections.abc import Iterator

from ratchet._compare.comparison import Comparison, Group, Version
from ratchet._models.standin import NOTICE
from ratchet._terminal import dollars, listing, shown, table

_HEADINGS = ("Version", "Passed", "Failed", "Invalid", "Steps", "Tools", "Tokens", "Time", "Cost")


def render(comparison: Comparison) -> str:
    blocks = ["\n".join(_group(group)) for group in comparison.groups]
    if any(version.totals.standin for version in comparison.versions):
        blocks.append(NOTICE)
    return "\n\n".join(blocks)


def _group(group: Group) -> Iterator[str]:
    yield ", ".join(dict.fromkeys(version.provider for version in group.versions))
    yield table(_HEADINGS, [_row(version) for version in group.versions])
    for version in group.versions:
        for cause, cases in version.invalid_cases.items():
            yield f"Invalid in {version.label} ({listing(cases)}): {cause}"


def _row(version: Version) -> list[str]:
    totals = version.totals
    return [
        version.label,
        *map(shown, (totals.passed, totals.failed, totals.invalid, totals.model_steps)),
        shown(None if totals.tool_calls is None else sum(totals.tool_calls.values())),
        shown(totals.tokens.total if totals.tokens else None),
        shown(totals.seconds, "{:,.2f} s"),
        dollars(totals.cost),
    ]
