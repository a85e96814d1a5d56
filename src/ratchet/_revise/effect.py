"""What a revision did, on the cases that ran under both versions. It is no statistical test."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from ratchet._results.records import Run
from ratchet._revise.causes import usable


@dataclass(frozen=True, slots=True)
class Effect:
    cases: int
    better: int
    worse: int
    """Cases that passed less often."""
    cost: float | None
    """-0.1 is a tenth less: in dollars, or in tokens where the model has no price."""
    time: float | None


def measure(before: Sequence[Run], after: Sequence[Run]) -> Effect:
    old, new = _by_case(before), _by_case(after)
    pairs = [(old[case], new[case]) for case in old if case in new]

    def means(figure: Callable[[Run], float | None]) -> list[tuple[float, float]]:
        """One pair for each case, or none at all where some run lacks the figure."""
        if any(figure(run) is None for pair in pairs for runs in pair for run in runs):
            return []
        return [
            (fmean(figure(run) or 0 for run in was), fmean(figure(run) or 0 for run in now))
            for was, now in pairs
        ]

    rates = means(lambda run: run.status == "passed")
    cost = _change(means(lambda run: run.cost))
    tokens = _change(means(lambda run: run.usage.total if run.usage else None))
    return Effect(
        cases=len(pairs),
        better=sum(now > was for was, now in rates),
        worse=sum(now < was for was, now in rates),
        cost=tokens if cost is None else cost,
        time=_change(means(lambda run: None if run.by_standin else run.seconds)),
    )


def _by_case(runs: Sequence[Run]) -> dict[str, list[Run]]:
    grouped = defaultdict(list)
    for run in usable(runs):
        grouped[run.case.id].append(run)
    return grouped


def _change(pairs: Sequence[tuple[float, float]]) -> float | None:
    total = sum(was for was, _ in pairs)
    return round(sum(now for _, now in pairs) / total - 1, 3) if total else None
