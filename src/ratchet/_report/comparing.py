"""The page of `ratchet compare`."""

from ratchet._compare.comparison import Comparison, VersionSummary
from ratchet._compare.text import percent
from ratchet._report import page
from ratchet._report.versions import panel
from ratchet._results.records import Results
from ratchet._terminal import plural

_FEW_INVALID = 0.05
"""Up to this share of a version's runs, errors are a note beside the conclusion."""


def html(comparison: Comparison, results: Results) -> str:
    tone, headline = _conclusion(comparison.versions)
    return page.render(
        "compare.html",
        tone=tone,
        headline=headline,
        comparison=comparison,
        panels=[panel(results, group) for group in comparison.groups],
        standin=comparison.standin,
    )


def _conclusion(versions: list[VersionSummary]) -> tuple[str, str]:
    counts = [(v.totals.invalid, v.totals.passed + v.totals.failed) for v in versions]
    if any(invalid > _FEW_INVALID * (invalid + valid) for invalid, valid in counts):
        invalid = sum(invalid for invalid, _ in counts)
        return "unsure", f"Incomplete: {plural(invalid, 'run')} could not be graded"
    if len(versions) == 1 and (rate := versions[0].pass_rate):
        return "plain", f"{versions[0].label} passes {percent(rate)}"
    if not (compared := [(v.label, v.difference) for v in versions if v.difference]):
        return "plain", "No two versions share a case"
    clear = [(label, change) for label, change in compared if not change.within_noise]
    if not clear:
        return "plain", "No pass rate differs from its base beyond noise"
    ahead = sum(change.pass_rate.estimate > 0 for _, change in clear)
    behind = len(clear) - ahead
    tone = "plain" if ahead and behind else "good" if ahead else "bad"
    if len(clear) == 1:
        [(label, change)] = clear
        return tone, f"{label} passes {'more' if ahead else 'less'} often than {change.base}"
    if ahead and behind:
        return tone, f"The changes are mixed: {ahead} ahead, {behind} behind"
    return tone, f"{len(clear)} versions pass {'more' if ahead else 'less'} often than their base"
