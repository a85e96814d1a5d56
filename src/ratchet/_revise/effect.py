"""What a revision did, on the cases that ran under both versions. It is no statistical test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ratchet._gate.rules import Amount, cost_of, time_of
from ratchet._results.records import Run, samples_by_case
from ratchet._revise.causes import usable
from ratchet._statistics.pairs import PairedRuns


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
    evidence = PairedRuns.of(samples_by_case(usable(before)), samples_by_case(usable(after)))
    changes = [tally.change for tally in evidence.tallies.values()]
    return Effect(
        cases=len(changes),
        better=sum(change > 0 for change in changes),
        worse=sum(change < 0 for change in changes),
        cost=_rise(cost_of(evidence)),
        time=_rise(time_of(evidence)),
    )


def _rise(amount: Amount | None) -> float | None:
    return round(amount.rise, 3) if amount and math.isfinite(amount.rise) else None
