"""A comparison, for the terminal."""

from collections.abc import Callable, Iterator, Sequence

from ratchet._compare.comparison import UNSET, Comparison, Difference, Group, VersionSummary
from ratchet._compare.scores import CheckSummary
from ratchet._compare.totals import Totals
from ratchet._statistics.intervals import Interval
from ratchet._terminal import dollars, listing, plural, points, shown, signed_dollars, table

_COUNTS = ("Passed", "Failed", "Invalid")
_AMOUNTS = ("Tokens", "Cached", "Time", "Cost")


def render(comparison: Comparison) -> str:
    blocks = ["\n".join(_group(group)) for group in comparison.groups]
    if comparison.by:
        blocks += [_parts(group, comparison.by) for group in comparison.groups if _split(group)]
    return "\n\n".join(blocks)


def _group(group: Group) -> Iterator[str]:
    yield ", ".join(dict.fromkeys(version.provider for version in group.versions))
    yield table(
        ("Version", *_COUNTS, "Steps", "Tools", *_AMOUNTS),
        [[version.label, *_figures(version.totals)] for version in group.versions],
    )
    for version in group.versions:
        yield from _version(version)
    if any(version.checks for version in group.versions):
        yield _checks(group)


def _version(version: VersionSummary) -> Iterator[str]:
    if rate := version.pass_rate:
        k = version.repeats
        reliability = f", pass^{k} {version.pass_all_repeats:.0%}" if k > 1 else ""
        scored = "" if version.score is None else f", mean score {score(version.score)}"
        yield f"{version.label} passes {percent(rate)}{reliability}{scored}"
    difference = version.difference
    if difference:
        yield from _difference(difference)
    broke = set(difference.broke if difference else ())
    repeated = difference and difference.repeats > 1
    for name, cases in (
        ("Mended" if repeated else "Now passes", difference.fixed if difference else ()),
        ("Broke" if repeated else "Now fails", difference.broke if difference else ()),
        ("Flaky", version.flaky),
        (
            "Always fails" if version.repeats > 1 else "Fails",
            [case for case in version.always_fail if case not in broke],
        ),
    ):
        if cases:
            yield f"  {name}: {listing(cases, 3)}"
    if (judges := version.totals.judge_cost) != 0:
        yield f"  Judges, beside the cost above: {dollars(judges)}"
    for cause, cases in version.invalid_cases.items():
        yield f"Invalid in {version.label} ({listing(cases)}): {cause}"


def _checks(group: Group) -> str:
    names = dict.fromkeys(name for version in group.versions for name in version.checks)
    return table(
        ("Check: passes, score", *(version.label for version in group.versions)),
        [[name, *(check(v.checks.get(name)) for v in group.versions)] for name in names],
    )


def check(summary: CheckSummary | None) -> str:
    if summary is None:
        return "-"
    rate = summary.pass_rate if summary.pass_rate == 1 else min(summary.pass_rate, 0.99)
    return f"{rate:.0%}, {score(summary.score)}"


def score(mean: float) -> str:
    """Rounding never makes 1.00 of less."""
    return f"{min(mean, 0.99) if mean < 1 else mean:,.2f}"


def percent(rate: Interval) -> str:
    """Rounding never makes 100% of less."""
    estimate = rate.estimate if rate.estimate == 1 else min(rate.estimate, 0.99)
    high = rate.high if rate.estimate == 1 else min(rate.high, 0.99)
    return f"{estimate:.0%} ({min(rate.low, 0.99):.0%} to {high:.0%})"


def _difference(difference: Difference) -> Iterator[str]:
    noise = ", within noise" if difference.within_noise else ""
    cases = plural(difference.cases, "case")
    yield f"  Against {difference.base} on {cases}: {points(difference.pass_rate)}{noise}"
    if changes := amounts(difference):
        yield f"  Per run: {'; '.join(changes)}"


def amounts(difference: Difference) -> list[str]:
    forms: list[tuple[Interval | None, Callable[[float], str], str]] = [
        (difference.tokens, "{:+,.0f}".format, " tokens"),
        (difference.seconds, "{:+,.3f}".format, " s"),
        (difference.cost, signed_dollars, ""),
    ]
    return [
        f"{form(change.estimate)}{unit} ({form(change.low)} to {form(change.high)})"
        + (", within noise" if change.within_noise else "")
        for change, form, unit in forms
        if change and (change.low or change.high)
    ]


def _split(group: Group) -> bool:
    return any(value != UNSET for version in group.versions for value in version.parts)


def _parts(group: Group, by: str) -> str:
    values = sorted({value for version in group.versions for value in version.parts})
    rows = [(x, v.label, v.parts[x]) for x in values for v in group.versions if x in v.parts]
    rows += [("(all)", version.label, version.totals) for version in group.versions]
    roles = sorted({role for *_, totals in rows for role in totals.tool_calls or ()})
    return table(
        (
            by.capitalize(),
            "Version",
            *_COUNTS,
            "Steps",
            "Tools",
            *map(str.capitalize, roles),
            *_AMOUNTS,
        ),
        [[value, label, *_figures(totals, roles)] for value, label, totals in rows],
    )


def _figures(totals: Totals, roles: Sequence[str] = ()) -> list[str]:
    calls, tokens = totals.tool_calls, totals.tokens
    most = f"-{dollars(totals.cost + totals.cost_margin)}" if totals.cost is not None else ""
    return [
        *map(shown, (totals.passed, totals.failed, totals.invalid, totals.model_steps)),
        shown(None if calls is None else sum(calls.values())),
        *(shown(None if calls is None else calls.get(role, 0)) for role in roles),
        shown(tokens.total if tokens else None),
        shown(tokens.cache_read if tokens else None),
        shown(totals.seconds, "{:,.2f} s"),
        dollars(totals.cost) + (most if totals.cost_margin else ""),
    ]
