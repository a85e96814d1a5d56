"""A learning session, for the terminal."""

from collections.abc import Iterator

from ratchet._improve.text import held_out_lines, itemised
from ratchet._learn.report import Report, RunSummary, Share
from ratchet._learn.session import Event
from ratchet._rules.source import AUTHORS
from ratchet._terminal import clip, dollars, shown, table


def progress(event: Event) -> str:
    detail = clip(" ".join(event.detail.split()), 160)
    return (
        f"{event.episode:>3} {detail}" if event.kind == "played" else f"    {event.kind}: {detail}"
    )


def render(report: Report) -> str:
    blocks = (_figures(report), _lessons(report), _rules(report), _ending(report))
    return "\n\n".join(filter(None, ("\n".join(block) for block in blocks)))


def _figures(report: Report) -> Iterator[str]:
    setup = report.setup
    yield f"{setup.agent} on {setup.model}, memory {setup.memory}, seed {setup.seed}"
    tallies = {str(number): run for number, run in enumerate(report.runs, 1)} | {
        "All": report.total
    }
    results = list(report.total.results)
    headings = ("Round", *map(str.capitalize, results), "Calls", "Tokens", "Cost")
    yield table(headings, [_row(name, tally, results) for name, tally in tallies.items()])
    yield "Intervals are 95%. Calls, tokens and cost are for each episode, and include learning."
    if counts := sorted(report.total.counts, key=lambda name: -report.total.counts[name]):
        rows = [[c, *(str(tally.counts.get(c, 0)) for tally in tallies.values())] for c in counts]
        yield "\n" + table(("Round", *tallies), rows)


def _row(name: str, tally: RunSummary, results: list[str]) -> list[str]:
    return [
        name,
        *(_share(tally.results.get(result)) for result in results),
        shown(tally.spend.calls, "{:,.1f}"),
        shown(tally.spend.tokens, "{:,.0f}"),
        dollars(tally.spend.cost),
    ]


def _share(share: Share | None) -> str:
    return f"{share.count} ({share.low * 100:.0f}-{share.high:.0%})" if share else "0"


def _lessons(report: Report) -> Iterator[str]:
    if report.lessons:
        yield "Lessons"
    for lesson in report.lessons:
        helped = sum(use.helped for use in lesson.record)
        record = f" (helped {helped}, harmed {len(lesson.record) - helped})"
        yield f"- {lesson.text}{record if lesson.record else ''}"


def _rules(report: Report) -> Iterator[str]:
    if not report.rules:
        return
    yield "Rules, in order"
    for rule in report.rules:
        yield f"- {rule.name} ({AUTHORS[rule.author]}): {rule.summary}"
    if report.rules_alone and report.proof:
        odds = ", ".join(f"{name} {chance:.4g}" for name, chance in report.rules_alone.items())
        yield f"The rules alone: {odds}."
        yield report.proof


def _ending(report: Report) -> Iterator[str]:
    if report.held_out:
        yield from held_out_lines(report.held_out)
    if report.version:
        yield f"Wrote {report.version}. {report.reason}"
    else:
        yield f"{'Escalated' if report.escalated else 'No version is written'}. {report.reason}"
    if report.finalist:
        yield f"What was learned is not confirmed. It is kept apart, in {report.finalist}"
    yield f"Model calls: {itemised(report.spent)}"
    yield f"Transcripts: {report.transcripts}"
