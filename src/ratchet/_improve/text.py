"""The end of `improve`, for the terminal."""

from collections.abc import Callable, Iterator

from ratchet._improve.guarding import UNAPPLIED
from ratchet._improve.report import HeldOut, Improvement, MeanChange
from ratchet._revise.spending import Bill
from ratchet._revise.text import how_to_adopt
from ratchet._rules.source import AUTHORS
from ratchet._terminal import dollars, listing, plural, shown, signed_dollars

FORMS: dict[str, tuple[str, Callable[[float], str], Callable[[float], str]]] = {
    "accuracy": ("Pass rate", "{:.0%}".format, "{:+.1%}".format),
    "cost": ("Dollars per task", dollars, signed_dollars),
    "tokens": ("Tokens per task", "{:,.0f}".format, "{:+,.0f}".format),
    "time": ("Seconds per task", "{:,.2f}".format, "{:+,.2f}".format),
}
UNCOVERED = "No case covers these cut lines, so nothing shows that they were useless:"


def render(report: Improvement) -> str:
    return "\n".join(_lines(report))


def _lines(report: Improvement) -> Iterator[str]:
    if report.diff:
        yield f"{report.diff}\n"
    if report.version:
        yield f"Wrote {report.version}. {report.reason}"
        yield from how_to_adopt(report.version, report.applied)
    else:
        yield f"Kept {report.parent}. {report.reason}"
    if report.finalist:
        yield f"The best revision is not confirmed. It is kept apart, in {report.finalist}"
    if report.copied:
        yield copied(report)
    for guard in report.guards:
        yield f"Guard {guard.name}, {AUTHORS[guard.author]}: {guard.summary}"
    if any(attempt.rationale == UNAPPLIED for attempt in report.attempts):
        yield f"A verified guard was refused. {UNAPPLIED}"
    if report.uncovered:
        yield "\n  ".join([UNCOVERED, *report.uncovered])
    if report.lost:
        yield f"Training cases that once passed, and now fail: {listing(report.lost)}"
    fates = ", ".join(f"{count} {fate}" for fate, count in report.revisions.items())
    yield f"Revisions: {fates or 'none'}. {report.stopped}"
    chosen = "as marked" if report.holdout_marked else "by a hash of the id, as none is marked"
    yield f"Cases: {report.train_cases:,} to learn on, {report.holdout_cases:,} held out {chosen}."
    if report.held_out:
        yield from ("", *held_out_lines(report.held_out), "")
    invalid = f" Invalid: {report.invalid_runs:,}." if report.invalid_runs else ""
    resumed = f" Resumed: {report.resumed_runs:,}." if report.resumed_runs else ""
    yield f"Runs: {itemised(report.runs)}{invalid}{resumed}"
    if report.reviser:
        yield f"Calls to the reviser, {report.reviser}: {itemised(report.revising)}"
    if report.payback_tasks is not None:
        yield f"The saving pays all that back after {report.payback_tasks:,} tasks."
    elif report.version:
        yield "It is not measurably cheaper to run."
    if report.results:
        yield f"Every run is in {report.results}"
    else:
        yield "The same command goes on from here, with a larger budget if this one is spent."


def copied(report: Improvement) -> str:
    return (
        f"It copies the text of {plural(len(report.copied), 'training case')} into the prompt, as "
        "worked examples. Read them for private data; --no-examples turns them off."
    )


def held_out_lines(held_out: HeldOut) -> Iterator[str]:
    yield f"On {held_out.cases:,} held-out cases, in {held_out.pairs:,} pairs of runs:"
    yield from map(_change, filter(None, (held_out.pass_rate, held_out.cost, held_out.time)))
    yield f"  Now pass: {len(held_out.mended):,}. Now fail: {len(held_out.broken):,}."
    if held_out.broken:
        yield f"  Cases that now fail: {listing(held_out.broken, 20)}"


def _change(figure: MeanChange) -> str:
    name, level, signed = FORMS[figure.measure]
    change = figure.change
    before, after = map(level, (figure.before, figure.before + change.estimate))
    by, low, high = map(signed, (change.estimate, change.low, change.high))
    return f"  {name}: {before} -> {after}, {by} (95% interval {low} to {high})"


def itemised(bill: Bill) -> str:
    tokens = shown(bill.tokens.total if bill.tokens else None)
    return f"{bill.calls:,}. Tokens: {tokens}. Cost: {dollars(bill.cost)}."
