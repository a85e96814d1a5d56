"""The runs of two versions, side by side."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

Measure: TypeAlias = Literal["cost", "tokens", "seconds"]

BASE, CANDIDATE = 0, 1


class Sample(NamedTuple):
    """What the statistics need of a valid run. None is a figure that it did not report."""

    passed: bool
    cost: float | None = None
    tokens: float | None = None
    seconds: float | None = None
    scores: Mapping[str, float] = {}
    """Of every check, by its name."""
    failed: frozenset[str] = frozenset()
    """The names of the checks that failed."""


Pair: TypeAlias = tuple[Sample, Sample]
"""The base's run and the candidate's."""


class Tally(NamedTuple):
    """One case under both versions."""

    base_passes: int
    base_tries: int
    candidate_passes: int
    candidate_tries: int

    @property
    def change(self) -> float:
        """The candidate's pass rate less the base's."""
        crossed = self.candidate_passes * self.base_tries - self.base_passes * self.candidate_tries
        return crossed and crossed / (self.base_tries * self.candidate_tries)

    def swapped(self) -> "Tally":
        return Tally(self.candidate_passes, self.candidate_tries, self.base_passes, self.base_tries)

    def plus(self, pair: Pair) -> "Tally":
        return Tally(self[0] + pair[0].passed, self[1] + 1, self[2] + pair[1].passed, self[3] + 1)


UNTRIED = Tally(0, 0, 0, 0)


class Series(NamedTuple):
    """The results of a case, or of one check in it."""

    case: str
    check: str = ""


class Outcomes:
    """Each version's runs by case, in pairs or not."""

    def __init__(self, *sides: Mapping[str, Sequence[Sample]]) -> None:
        self.runs: tuple[dict[str, list[Sample]], dict[str, list[Sample]]] = {}, {}
        self.tallies: dict[str, Tally] = {}
        """Of the cases that both have run."""
        self._of_checks: dict[str, dict[Series, Tally]] = {}
        for runs, given in zip(self.runs, sides, strict=False):
            runs.update({case: list(samples) for case, samples in given.items() if samples})
        for case in self.runs[BASE]:
            self._count(case)

    def add(self, side: int, case: str, sample: Sample) -> None:
        self.runs[side].setdefault(case, []).append(sample)
        self._count(case)

    def add_pair(self, case: str, pair: Pair) -> None:
        self.runs[BASE].setdefault(case, []).append(pair[BASE])
        self.add(CANDIDATE, case, pair[CANDIDATE])

    def forget_base(self, case: str) -> None:
        del self.runs[BASE][case], self.tallies[case]

    def tally(self, series: Series) -> Tally:
        if series.check:
            return self.of_checks(series.case).get(series, UNTRIED)
        return self.tallies.get(series.case, UNTRIED)

    def of_checks(self, case: str) -> Mapping[Series, Tally]:
        """A check that the base ran, and a run of the candidate never reached, has failed."""
        if case not in self._of_checks:
            before, after = (side.get(case, ()) for side in self.runs)
            self._of_checks[case] = {
                Series(case, name): Tally(
                    _passes_of(name, before), len(before), _passes_of(name, after), len(after)
                )
                for name in {name: None for sample in before for name in sample.scores}
            }
        return self._of_checks[case]

    def of_failing_cases(self) -> dict[Series, Tally]:
        """The checks of the cases that the base mostly fails. Only these can show more harm."""
        failing = (case for case, t in self.tallies.items() if 2 * t.base_passes <= t.base_tries)
        return {series: tally for case in failing for series, tally in self.of_checks(case).items()}

    def _count(self, case: str) -> None:
        self._of_checks.pop(case, None)
        before, after = self.runs[BASE].get(case), self.runs[CANDIDATE].get(case)
        if before and after:
            self.tallies[case] = Tally(_passes(before), len(before), _passes(after), len(after))


@dataclass(slots=True)
class PairedRuns:
    tallies: dict[str, Tally] = field(default_factory=dict)
    """By case."""
    pairs: list[Pair] = field(default_factory=list)
    cases: list[str] = field(default_factory=list)
    """The case of each pair."""

    @classmethod
    def of(
        cls, base: Mapping[str, Sequence[Sample]], candidate: Mapping[str, Sequence[Sample]]
    ) -> "PairedRuns":
        """From each version's runs by case. Only the cases that both ran count."""
        evidence = cls()
        for case, before in base.items():
            if before and (after := candidate.get(case)):
                evidence.tallies[case] = Tally(
                    _passes(before), len(before), _passes(after), len(after)
                )
                evidence.pairs += zip(before, after, strict=False)
                evidence.cases += [case] * min(len(before), len(after))
        return evidence

    def add(self, case: str, pair: Pair) -> None:
        self.tallies[case] = self.tallies.get(case, UNTRIED).plus(pair)
        self.pairs.append(pair)
        self.cases.append(case)

    def by_case(self) -> "PairedRuns":
        """With one pair for each case, which holds the means of its figures."""
        grouped: dict[str, list[Pair]] = {}
        for case, pair in zip(self.cases, self.pairs, strict=True):
            grouped.setdefault(case, []).append(pair)
        means = [(_mean([a for a, _ in p]), _mean([b for _, b in p])) for p in grouped.values()]
        return PairedRuns(self.tallies, means, list(grouped))

    def figures(self, measure: Measure) -> tuple[list[float], list[float]] | None:
        """Each version's figures, pair by pair, unless a run lacks one."""
        base = [getattr(before, measure) for before, _ in self.pairs]
        candidate = [getattr(after, measure) for _, after in self.pairs]
        return None if not base or None in base or None in candidate else (base, candidate)


def _passes(samples: Iterable[Sample]) -> int:
    return sum([sample.passed for sample in samples])


def _passes_of(check: str, samples: Iterable[Sample]) -> int:
    return sum([check in sample.scores and check not in sample.failed for sample in samples])


def _mean(samples: Sequence[Sample]) -> Sample:
    measures = zip(*(sample[1:4] for sample in samples), strict=True)
    cost, tokens, seconds = (None if None in each else fmean(each) for each in measures)
    return Sample(samples[0].passed, cost, tokens, seconds)
