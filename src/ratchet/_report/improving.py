"""The page of `ratchet improve`."""

from pathlib import Path

from ratchet._improve import text
from ratchet._improve.report import Improvement
from ratchet._report import page
from ratchet._report.changes import change
from ratchet._report.grid import grid
from ratchet._report.versions import Panel, standings
from ratchet._results.records import Results

_TONES = {"confirmed": "good", "unconfirmed": "unsure", "unchanged": "plain"}


def html(report: Improvement, results: Results, project: Path) -> str:
    return page.render(
        "improve.html",
        tone=_TONES[report.outcome],
        report=report,
        text=text,
        panels=[_panel(report, results, project)] if results.runs else [],
        standin=report.standin,
    )


def _panel(report: Improvement, results: Results, project: Path) -> Panel:
    """Only held-out runs are set side by side: the search picked the others for their results."""
    runs = {results.label(column): found for column, found in results.runs.items()}
    held_out = set(report.held_out.case_ids if report.held_out else ())
    sides = [(name, [r for r in found if r.case.id in held_out]) for name, found in runs.items()]
    changes = []
    if written := report.version or report.finalist:
        changes.append(change((report.parent, written), *report.texts, project))
    return Panel(standings(sides), grid(runs, base=next(iter(runs))), changes)
