"""The page of `ratchet gate`."""

from ratchet._gate import text
from ratchet._gate.verdict import Verdict
from ratchet._report import page
from ratchet._report.grid import grid
from ratchet._report.versions import Panel, between, standings

_TONES = {"pass": "good", "blocked": "bad", "inconclusive": "unsure"}
_AT_THE_TOP = 2
"""Failing cases on the first screen."""


def html(verdict: Verdict) -> str:
    panels = _panels(verdict)
    rows = {row.case.id: row for panel in panels for row in panel.grid.rows}
    blamed = verdict.blame and verdict.blame.case
    cases = sorted(verdict.cases, key=lambda case: case.name != blamed)
    return page.render(
        "gate.html",
        tone=_TONES[verdict.verdict],
        verdict=verdict,
        record=text.record,
        summary=list(text.summary(verdict, str)),
        diff=text.diff,
        panels=panels,
        opened=[(case, rows[case.id]) for case in cases[:_AT_THE_TOP] if case.id in rows],
        standin=verdict.standin,
    )


def _panels(verdict: Verdict) -> list[Panel]:
    match = verdict.match
    if not match or not (match.base or match.candidate):
        return []
    labels = match.base_label, match.candidate_label
    sides = dict(zip(labels, (match.base, match.candidate), strict=True))
    firsts = [runs[0].column for runs in sides.values() if runs]
    return [
        Panel(
            standings(list(sides.items())),
            grid(sides, {labels[1]: labels[0]}, [case.id for case in verdict.cases], match.forbids),
            [between(labels, *firsts)] if len(firsts) == 2 else [],
        )
    ]
