"""What `ratchet improve` reports, as data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, Self

from ratchet._gate import rules
from ratchet._improve.confirm import Confirmation
from ratchet._models.interface import Usage, total_cost, total_usage
from ratchet._revise.history import Attempt
from ratchet._statistics.intervals import Interval, mean_change, rate_change


@dataclass(frozen=True, slots=True)
class Bill:
    """None is a figure that was not reported."""

    calls: int
    tokens: Usage | None
    cost: float | None


@dataclass(frozen=True, slots=True)
class Change:
    """In what one task takes."""

    measure: rules.Gain
    before: float
    change: Interval


@dataclass(frozen=True, slots=True)
class HeldOut:
    case_ids: Sequence[str]
    cases: int
    pairs: int
    pass_rate: Change
    cost: Change | None
    """In dollars, or in tokens where the model has no price."""
    time: Change | None
    suspects: Sequence[str]

    @classmethod
    def of(cls, confirmation: Confirmation) -> Self | None:
        evidence = confirmation.evidence
        if not (pairs := evidence.pairs):
            return None
        gains = rate_change([after.passed - before.passed for before, after in pairs])
        return cls(
            case_ids=list(evidence.tallies),
            cases=len(evidence.tallies),
            pairs=len(pairs),
            pass_rate=Change("accuracy", fmean(before.passed for before, _ in pairs), gains),
            cost=_change(rules.cost_of(evidence)),
            time=_change(rules.time_of(evidence)),
            suspects=confirmation.suspects,
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Improvement:
    format: int = 1
    outcome: Literal["confirmed", "unconfirmed", "unchanged"]
    reason: str
    stopped: str
    """Why the search ended."""
    parent: str
    version: str | None
    finalist: str | None
    """Where an unconfirmed one is kept."""
    diff: str
    train_cases: int
    holdout_cases: int
    holdout_marked: bool
    held_out: HeldOut | None
    lost: Sequence[str]
    """Training cases that once passed, and failed their last runs."""
    revisions: dict[str, int]
    """By what became of them."""
    attempts: Sequence[Attempt]
    runs: Bill
    invalid_runs: int
    resumed_runs: int
    reviser: str
    revising: Bill
    payback_tasks: int | None
    results: str | None
    """The file with every run. None while they stay in the journal, to be resumed."""
    finished: bool
    """False where an invalid run kept the finalist from its test."""
    standin: bool


def payback(held_out: HeldOut | None, bills: Sequence[Bill]) -> int | None:
    """The tasks after which a saving, if it stands clear of noise, has paid all the bills."""
    if not held_out or not (cost := held_out.cost) or cost.change.high >= 0:
        return None
    tokens = total_usage(bill.tokens for bill in bills)
    in_tokens = tokens.total if tokens else None
    paid = total_cost(bill.cost for bill in bills) if cost.measure == "cost" else in_tokens
    return None if paid is None else math.ceil(paid / -cost.change.estimate)


def _change(amount: rules.Amount | None) -> Change | None:
    if amount is None or not any(amount.base):
        return None
    change = mean_change([b - a for a, b in zip(amount.base, amount.candidate, strict=True)])
    return Change(amount.name, fmean(amount.base), change) if change else None
