"""What a revision did, on the cases that ran under both versions. It is no statistical test."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ratchet._gate.rules import Amount, cost_of, time_of
from ratchet._results.records import Run
from ratchet._revise.causes import usable
from ratchet._statistics.pairs import PairedRuns, Sample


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
    evidence = PairedRuns.of(_by_case(before), _by_case(after))
    changes = [tally.change for tally in evidence.tallies.values()]
    return Effect(
        cases=len(changes),
        better=sum(change > 0 for change in changes),
        worse=sum(change < 0 for change in changes),
        cost=_rise(cost_of(evidence)),
        time=_rise(time_of(evidence)),
    )


def _by_case(runs: Sequence[Run]) -> dict[str, list[Sample]]:
    grouped = defaultdict(list)
    for run in usable(runs):
        grouped[run.case.id].append(run.sample)
    return grouped


def _rise(amount: Amount | None) -> float | None:
    return round(amount.rise, 3) if amount and math.isfinite(amount.rise) else None
