"""Cases by versions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ratchet._results.records import Case, Run


@dataclass(frozen=True, slots=True)
class Cell:
    """One case under one version."""

    runs: Sequence[Run]
    passes: int
    state: Literal["passed", "failed", "flaky", "invalid", "unrun"]

    @property
    def rate(self) -> float:
        return self.passes / len(self.runs)

    @property
    def shown(self) -> list[tuple[int, Run]]:
        """Numbered: every run that did not pass, and then one that did, to compare with."""
        runs = list(enumerate(self.runs, 1))
        passed = [(number, run) for number, run in runs if run.status == "passed"]
        return [(number, run) for number, run in runs if run.status != "passed"] + passed[:1]


@dataclass(frozen=True, slots=True)
class CaseRow:
    case: Case
    cells: Sequence[Cell]
    failing: bool
    """Whether any run did not pass."""
    differs: bool


@dataclass(frozen=True, slots=True)
class Grid:
    labels: Sequence[str]
    rows: Sequence[CaseRow]


def grid(runs: Mapping[str, Sequence[Run]], base: str, first: Sequence[str] = ()) -> Grid:
    """From the runs by label. After the cases in `first` come the largest falls from the base."""
    cases = {run.case.id: run.case for found in runs.values() for run in found}
    sorted_runs: dict[str, list[list[Run]]] = {case: [[] for _ in runs] for case in cases}
    for place, found in enumerate(runs.values()):
        for run in found:
            sorted_runs[run.case.id][place].append(run)
    rows = [_row(cases[case], list(map(_cell, cells))) for case, cells in sorted_runs.items()]
    named, place = set(first), list(runs).index(base)

    def interest(row: CaseRow) -> tuple[float, ...]:
        before, *rates = (cell.rate for cell in (row.cells[place], *row.cells) if cell.runs)
        fall = before - min([before, *rates])
        return row.case.id in named, fall, row.differs, row.failing

    return Grid(list(runs), sorted(rows, key=interest, reverse=True))


def _row(case: Case, cells: Sequence[Cell]) -> CaseRow:
    states = {cell.state for cell in cells} - {"unrun"}
    return CaseRow(case, cells, failing=states != {"passed"}, differs=len(states) > 1)


def _cell(runs: Sequence[Run]) -> Cell:
    passes = sum(run.status == "passed" for run in runs)
    if not runs:
        return Cell(runs, passes, "unrun")
    if any(run.status == "invalid" for run in runs):
        return Cell(runs, passes, "invalid")
    return Cell(runs, passes, "passed" if passes == len(runs) else "flaky" if passes else "failed")
