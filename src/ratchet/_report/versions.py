"""What the pages of compare, gate and improve show of versions that share cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from ratchet._compare.comparison import Group, VersionSummary, compare
from ratchet._report.changes import TextChange, change
from ratchet._report.grid import Grid, grid
from ratchet._results.records import Column, Results, Run
from ratchet._statistics.pairs import Measure


@dataclass(frozen=True, slots=True)
class Standing:
    """A version, and what one valid run takes on average."""

    version: VersionSummary
    cost: float | None
    tokens: float | None
    seconds: float | None

    @property
    def spends(self) -> bool:
        return bool(self.cost or self.tokens or self.seconds)


@dataclass(frozen=True, slots=True)
class Panel:
    standings: Sequence[Standing]
    grid: Grid
    changes: Sequence[TextChange]


def panel(results: Results, group: Group) -> Panel:
    """Each version's text is set against that of the one before it."""
    columns = {results.label(column): column for column in results.runs}
    runs = {version.label: results.runs[columns[version.label]] for version in group.versions}
    bases = {v.label: v.difference.base for v in group.versions if v.difference}
    texts: dict[str, str] = {}
    for label in runs:
        texts.setdefault(columns[label].text, label)
    return Panel(
        [_standing(version, runs[version.label]) for version in group.versions],
        grid(runs, bases),
        [between((a, b), columns[a], columns[b]) for a, b in pairwise(texts.values())],
    )


def standings(sides: Sequence[tuple[str, Sequence[Run]]]) -> list[Standing]:
    """For a command that has its own measure of the difference, so none is given here."""
    found = []
    for label, runs in sides:
        if runs:
            [version] = compare(Results({runs[0].column: runs})).versions
            found.append(_standing(replace(version, label=label), runs))
    return found


def between(labels: tuple[str, str], before: Column, after: Column) -> TextChange:
    """Results from another machine name a folder that is not here, so the current one will do."""
    folder = Path(after.origin.folder)
    return change(labels, before.text, after.text, folder if folder.is_dir() else Path())


def _standing(version: VersionSummary, runs: Sequence[Run]) -> Standing:
    samples = [run.sample for run in runs if run.status != "invalid"]

    def mean(measure: Measure) -> float | None:
        figures = [getattr(sample, measure) for sample in samples]
        return fmean(figures) if figures and None not in figures else None

    return Standing(version, mean("cost"), mean("tokens"), mean("seconds"))
