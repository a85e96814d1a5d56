"""Cases by versions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ratchet._agent.steps import UserStep
from ratchet._json import leaves
from ratchet._results.records import Case, Run
from ratchet._secrets import scrub


@dataclass(frozen=True, slots=True)
class Cell:
    """One case under one version."""

    runs: Sequence[Run]
    good: Sequence[bool]
    """For each run: it passed, and failed no critical check."""

    @property
    def passes(self) -> int:
        return sum(self.good)

    @property
    def rate(self) -> float:
        return self.passes / len(self.runs)

    @property
    def state(self) -> Literal["passed", "failed", "flaky", "invalid", "unrun"]:
        if not self.runs:
            return "unrun"
        if any(run.status == "invalid" for run in self.runs):
            return "invalid"
        return "passed" if all(self.good) else "flaky" if self.passes else "failed"

    @property
    def shown(self) -> list[tuple[int, Run, bool]]:
        """Numbered: every run that did not pass, and then one that did, to compare with."""
        runs = list(zip(range(1, len(self.runs) + 1), self.runs, self.good, strict=True))
        return [each for each in runs if not each[2]] + [each for each in runs if each[2]][:1]


@dataclass(frozen=True, slots=True)
class CaseRow:
    case: Case
    cells: Sequence[Cell]
    failing: bool
    """Whether any run did not pass."""
    differs: bool

    @property
    def words(self) -> str:
        """What a search looks in. Each word stands once."""
        texts = [self.case.name, self.case.description]
        for run in (run for cell in self.cells for run in cell.runs):
            steps = run.transcript.steps if run.transcript else ()
            texts += leaves([run.reply, *(s.text for s in steps if isinstance(s, UserStep))])
        distinct = dict.fromkeys([*texts, *leaves(self.case.input)])
        return " ".join(dict.fromkeys(scrub("\n".join(distinct)).split()))


@dataclass(frozen=True, slots=True)
class Grid:
    labels: Sequence[str]
    against: Sequence[int]
    """The place of the column that each is compared with. A base has its own."""
    rows: Sequence[CaseRow]

    @property
    def is_repeated(self) -> bool:
        """One run of a case cannot show that it broke."""
        return all(len(cell.runs) != 1 for row in self.rows for cell in row.cells)


def grid(
    runs: Mapping[str, Sequence[Run]],
    bases: Mapping[str, str],
    first: Sequence[str] = (),
    forbids: Callable[[Run], bool] = lambda run: run.failed_critically,
) -> Grid:
    """From the runs by label. After the cases in `first` come the largest falls from a base."""
    labels = list(runs)
    against = [labels.index(bases.get(label, label)) for label in labels]
    cases = {run.case.id: run.case for found in runs.values() for run in found}
    sorted_runs: dict[str, list[list[Run]]] = {case: [[] for _ in runs] for case in cases}
    for place, found in enumerate(runs.values()):
        for run in found:
            sorted_runs[run.case.id][place].append(run)

    def cell(found: Sequence[Run]) -> Cell:
        return Cell(found, [run.status == "passed" and not forbids(run) for run in found])

    def interest(row: CaseRow) -> tuple[float, ...]:
        pairs = ((row.cells[place], now) for place, now in zip(against, row.cells, strict=True))
        fall = max([0, *(was.rate - now.rate for was, now in pairs if was.runs and now.runs)])
        return row.case.id in named, fall, row.differs, row.failing

    named = set(first)
    rows = [_row(cases[case], list(map(cell, cells))) for case, cells in sorted_runs.items()]
    return Grid(labels, against, sorted(rows, key=interest, reverse=True))


def _row(case: Case, cells: Sequence[Cell]) -> CaseRow:
    states = {cell.state for cell in cells} - {"unrun"}
    return CaseRow(case, cells, failing=states != {"passed"}, differs=len(states) > 1)
