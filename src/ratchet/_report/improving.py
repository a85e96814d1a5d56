"""The page of `ratchet improve`."""

from pathlib import Path

from ratchet._improve import text
from ratchet._improve.guarding import UNAPPLIED
from ratchet._improve.report import Improvement
from ratchet._models.interface import total_cost
from ratchet._report import page
from ratchet._report.changes import change
from ratchet._report.grid import grid
from ratchet._report.versions import Panel, standings
from ratchet._results.records import Results

_TONES = {"confirmed": "good", "unconfirmed": "unsure", "unchanged": "plain"}


def html(report: Improvement, results: Results, project: Path) -> str:
    bills = [report.runs, *[report.revising] * bool(report.revising.calls)]
    return page.render(
        "improve.html",
        tone=_TONES[report.outcome],
        report=report,
        text=text,
        cost=total_cost(bill.cost for bill in bills),
        tokens=sum(bill.tokens.total for bill in bills if bill.tokens),
        unapplied=[a.rationale for a in report.attempts if a.rationale == UNAPPLIED][:1],
        panels=[_panel(report, results, project)] if results.runs else [],
        standin=report.standin,
    )


def _panel(report: Improvement, results: Results, project: Path) -> Panel:
    """Only held-out runs are set side by side: the search picked the others for their results."""
    columns, written = report.columns or {}, report.version or report.finalist
    runs = {name: results.runs.get(column, ()) for name, column in columns.items()}
    held_out = set(report.held_out.case_ids if report.held_out else ())
    sides = [(name, [r for r in found if r.case.id in held_out]) for name, found in runs.items()]
    changes = [change((report.parent, written), *report.texts, project)] if written else []
    return Panel(standings(sides), grid(runs, dict.fromkeys(runs, next(iter(runs)))), changes)
