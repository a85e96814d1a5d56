"""Scores, and each check by its name.

As in the pass rate, every case weighs the same, and a run that was not graded earns nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ratchet._promptfoo.grading import Check
from ratchet._results.records import Run

_CRASH = "run"
"""The name of the check that stands for a crash."""


@dataclass(frozen=True, slots=True)
class CheckSummary:
    """Of the cases that have the check. Its name is its `metric`, or else its type."""

    cases: int
    pass_rate: float
    """A run passes if all of its checks of this name do."""
    score: float


def mean_score(runs: Iterable[Run]) -> float:
    """A run's score is the mean of its checks' scores."""
    by_case = defaultdict(list)
    for run in runs:
        by_case[run.case.id].append(_score(_made(run)))
    return fmean([fmean(scores) for scores in by_case.values()])


def check_names(runs: Iterable[Run]) -> dict[str, set[str]]:
    """By case id. A case that was never graded might have any of them."""
    names = defaultdict[str, set[str]](set)
    for run in runs:
        names[run.case.id].update(check.name for check in _made(run))
    every = set[str]().union(*names.values())
    return {case: own or every for case, own in names.items()}


def check_summaries(runs: Iterable[Run], names: Mapping[str, set[str]]) -> dict[str, CheckSummary]:
    by_name: dict[str, dict[str, list[list[Check]]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        made = _made(run)
        for name in {check.name for check in made} or names[run.case.id]:
            by_name[name][run.case.id].append([check for check in made if check.name == name])
    return {name: _summary(list(by_name[name].values())) for name in sorted(by_name)}


def _made(run: Run) -> Sequence[Check]:
    crashed = [(check.name, check.score) for check in run.checks] == [(_CRASH, None)]
    return () if crashed or run.status == "invalid" else run.checks


def _summary(cases: Sequence[Sequence[Sequence[Check]]]) -> CheckSummary:
    passes = [fmean([_passed(run) for run in runs]) for runs in cases]
    scores = [fmean([_score(run) for run in runs]) for runs in cases]
    return CheckSummary(len(cases), fmean(passes), fmean(scores))


def _passed(checks: Sequence[Check]) -> bool:
    return bool(checks) and all(check.passed for check in checks)


def _score(checks: Sequence[Check]) -> float:
    return fmean([check.passed if check.score is None else check.score for check in checks] or [0])
