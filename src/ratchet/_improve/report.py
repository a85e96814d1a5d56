"""What `ratchet improve` reports, as data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal, Self

from ratchet._gate import rules
from ratchet._models.interface import total_cost, total_usage
from ratchet._results.records import Case, Column
from ratchet._revise.history import Attempt
from ratchet._revise.spending import Bill
from ratchet._rules.source import Rule
from ratchet._statistics.intervals import Interval, mean_change, rate_change
from ratchet._statistics.pairs import PairedRuns


@dataclass(frozen=True, slots=True)
class MeanChange:
    """In what one task takes."""

    measure: rules.Gain
    before: float
    change: Interval


@dataclass(frozen=True, slots=True)
class HeldOut:
    case_ids: Sequence[str]
    cases: int
    pairs: int
    pass_rate: MeanChange
    cost: MeanChange | None
    """In dollars, or in tokens where the model has no price."""
    time: MeanChange | None
    mended: Sequence[str]
    broken: Sequence[str]

    @classmethod
    def of(cls, evidence: PairedRuns, cases: Sequence[Case]) -> Self | None:
        if not (tallies := evidence.tallies):
            return None
        before = fmean(tally.base_passes / tally.base_tries for tally in tallies.values())
        gains = rate_change([tally.change for tally in tallies.values()])
        ran = {case.name: tallies[case.id] for case in cases if case.id in tallies}
        means = evidence.by_case()
        return cls(
            case_ids=list(tallies),
            cases=len(tallies),
            pairs=len(evidence.pairs),
            pass_rate=MeanChange("accuracy", before, gains),
            cost=_change(rules.cost_of(means)),
            time=_change(rules.time_of(means)),
            mended=[name for name, tally in ran.items() if rules.looks_broken(tally.swapped())],
            broken=[name for name, tally in ran.items() if rules.looks_broken(tally)],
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
    texts: tuple[str, str] = field(repr=False)
    """Before and after."""
    columns: Mapping[str, Column] | None = field(repr=False)
    """The two that were compared, by the names that the report gives them."""
    applied: Sequence[str]
    """The files that were edited in place."""
    uncovered: Sequence[str]
    """What was cut, and has no word in common with any case."""
    train_cases: int
    holdout_cases: int
    holdout_marked: bool
    held_out: HeldOut | None
    copied: Sequence[str]
    """The ids of the training cases that are now worked examples in the prompt."""
    guards: Sequence[Rule]
    """Those that the finalist adds."""
    lost: Sequence[str]
    """Training cases that once passed, and failed under the finalist."""
    revisions: dict[str, int]
    """By what became of them."""
    attempts: Sequence[Attempt]
    runs: Bill
    invalid_runs: int
    resumed_runs: int
    reviser: str | None
    revising: Bill
    payback_tasks: int | None
    results: str | None
    """The file with every run. None while they stay in the store, to be resumed."""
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


def _change(amount: rules.Amount | None) -> MeanChange | None:
    if amount is None or not any(amount.base):
        return None
    change = mean_change([b - a for a, b in zip(amount.base, amount.candidate, strict=True)])
    return MeanChange(amount.name, fmean(amount.base), change) if change else None
