"""The runs of two versions, side by side."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

Measure: TypeAlias = Literal["cost", "tokens", "seconds"]


class Sample(NamedTuple):
    """What the statistics need of a valid run. None is a figure that it did not report."""

    passed: bool
    cost: float | None = None
    tokens: float | None = None
    seconds: float | None = None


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
        return crossed / (self.base_tries * self.candidate_tries)

    def swapped(self) -> "Tally":
        return Tally(self.candidate_passes, self.candidate_tries, self.base_passes, self.base_tries)

    def plus(self, pair: Pair) -> "Tally":
        return Tally(self[0] + pair[0].passed, self[1] + 1, self[2] + pair[1].passed, self[3] + 1)


UNTRIED = Tally(0, 0, 0, 0)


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


def _mean(samples: Sequence[Sample]) -> Sample:
    _, *measures = zip(*samples, strict=True)
    return Sample(samples[0].passed, *(None if None in each else fmean(each) for each in measures))
