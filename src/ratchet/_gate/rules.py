"""What the gate asks of the evidence at one look. Pure: docs/statistics.md explains each number."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Literal, TypeAlias

from ratchet._statistics.exact import fall_p_value, fall_score, lower_p_value
from ratchet._statistics.pairs import Measure, PairedRuns, Tally

Outcome: TypeAlias = Literal["pass", "blocked", "inconclusive"]
Gain: TypeAlias = Literal["accuracy", "cost", "tokens", "time"]

# The chances of a false block add up to 5%. A limit takes its share from the overall fall.
FALL_ALPHA = 0.036
CASE_ALPHA = 0.01
SCORE_ALPHA = 0.003
DOUBLING_ALPHA = 0.001
LIMIT_ALPHA = 0.005
# So do the chances of a false gain: accuracy, and a saving each in cost and in time.
ACCURACY_ALPHA = 0.04
SAVING_ALPHA = 0.005

BROKEN_BY = 0.5
"""A case looks broken while its pass rate is lower by this much."""
TOLERATED_RISE = 0.05
"""How far cost may rise for a saving in time, and time for a saving in cost."""
TOLERATED_SCORE_FALL = 0.05
_DOUBLED, _WELL_ABOVE = 0.999, 0.5
"""Cost blocks by default if it rose by the first, and by more than the second beyond doubt."""
_SCORE_FUTILITY = 0.3
"""The p-value above which a fall in a score merits no more runs."""
_SHORTEST_SECONDS = 0.01  # A smaller change in time is promptfoo's own jitter.


@dataclass(frozen=True, slots=True)
class Criteria:
    adopt: bool = False
    """Ask for a gain as well."""
    max_cost_rise: float | None = None
    """As a fraction: 0.1 is 10%."""
    max_time_rise: float | None = None
    strict: bool = False
    """Allow no trade."""
    margin: float = 0
    """The net fall in pass rate that is allowed, as a fraction."""
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The scenario and the category of each case."""
    share: float = 1
    """Of the chance of a false block, where one command makes several comparisons."""

    @property
    def needs_pairs(self) -> bool:
        """A record cannot show a gain, or that a limit is kept."""
        return self.adopt or self.max_time_rise is not None


@dataclass(frozen=True, slots=True)
class Look:
    share: float
    """Of each significance level."""
    futility: float
    """The score, in standard deviations, above which an unconfirmed change merits more runs."""


@dataclass(frozen=True, slots=True)
class Finding:
    outcome: Outcome
    reason: str
    gain: Gain | None = None
    lasting: bool = False
    """Whether more runs would leave it as it is."""


@dataclass(frozen=True, slots=True)
class Amount:
    """Cost or time under both versions, pair by pair."""

    name: Gain
    base: list[float]
    candidate: list[float]

    @property
    def rise(self) -> float:
        """As a fraction: of the median for time, and otherwise of the mean."""
        typical = median if self.name == "time" else fmean
        before, after = typical(self.base), typical(self.candidate)
        if abs(after - before) <= (_SHORTEST_SECONDS if self.name == "time" else 0):
            return 0
        return after / before - 1 if before else math.inf

    def p_value(self, direction: Literal[1, -1], allowed_rise: float = 0) -> float:
        """For the claim that it went up (1) or down (-1), by more than is allowed."""
        gaps = [
            direction * (before * (1 + allowed_rise) - after)
            for before, after in zip(self.base, self.candidate, strict=True)
        ]
        return lower_p_value([(g > 0) - (g < 0) for g in gaps] if self.name == "time" else gaps)


def cost_of(evidence: PairedRuns) -> Amount | None:
    """Dollars, or tokens where the model has no price."""
    dollars = _amount(evidence, "cost", "cost")
    priced = dollars and (any(dollars.base) or any(dollars.candidate))
    return dollars if priced else _amount(evidence, "tokens", "tokens") or dollars


def time_of(evidence: PairedRuns) -> Amount | None:
    return _amount(evidence, "seconds", "time")


def looks_broken(tally: Tally) -> bool:
    return tally.change <= -BROKEN_BY


def harm(evidence: PairedRuns, rule: Criteria, look: Look) -> Finding | None:
    """A confirmed fall in the pass rate or in a score, or a confirmed rise in cost or time."""
    limits, tallies = _limits(evidence, rule), evidence.tallies.values()
    share = look.share * rule.share
    alpha = (FALL_ALPHA - LIMIT_ALPHA * len(limits)) * share
    past_margin = not rule.margin or fall_score(tallies, rule.margin) > 1e-9
    if past_margin and fall_p_value(tallies) <= alpha:
        beyond = "the margin allows" if rule.margin else "noise explains"
        return Finding("blocked", f"The pass rate fell by more than {beyond}.")
    for fall, p_value, among in _fallen_scores(evidence, rule):
        if p_value <= SCORE_ALPHA * share / among:
            return Finding("blocked", f"{fall}.")
    for _, amount, limit in limits:
        if amount and amount.rise > limit and amount.p_value(1, limit) <= LIMIT_ALPHA * share:
            return Finding("blocked", f"{_past(amount, limit)}.")
    if (cost := _doubled(evidence, rule)) and cost.p_value(
        1, _WELL_ABOVE
    ) <= DOUBLING_ALPHA * share:
        return Finding("blocked", f"{_times(cost)}. To allow that, give --max-cost-rise.")
    return None


def may_have_fallen(evidence: PairedRuns, look: Look) -> bool:
    return fall_score(evidence.tallies.values()) > look.futility


def other_falls(evidence: PairedRuns, rule: Criteria) -> list[str]:
    """What looks worse in a score or in cost, confirmed or not."""
    falls = [fall for fall, *_ in _fallen_scores(evidence, rule)]
    for name, amount, limit in _limits(evidence, rule):
        if not amount or amount.rise > limit:
            falls.append(_past(amount, limit) if amount else f"Some runs lack their {name}")
    return falls + [_times(cost) for cost in [_doubled(evidence, rule)] if cost]


def unmeasured_limit(evidence: PairedRuns, rule: Criteria) -> Finding | None:
    for name, amount, _ in _limits(evidence, rule):
        if amount is None:
            return Finding(
                "inconclusive", f"A limit is set on {name}, which some runs lack.", lasting=True
            )
    return None


def unsettled(evidence: PairedRuns, rule: Criteria, look: Look) -> Finding | None:
    """A rise past a limit, a doubling of cost or a fall in a score, seen and not confirmed."""
    for _, amount, limit in _limits(evidence, rule):
        if amount and amount.rise > limit:
            return Finding("inconclusive", f"{_past(amount, limit)}, but that may be noise.")
    hint = min(_SCORE_FUTILITY, math.erfc(look.futility / math.sqrt(2)) / 2)
    for fall, p_value, among in _fallen_scores(evidence, rule):
        if p_value <= hint / among:
            return Finding("inconclusive", f"{fall}, but that may be noise.")
    if (cost := _doubled(evidence, rule)) and cost.p_value(1, _WELL_ABOVE) <= hint:
        return Finding("inconclusive", f"{_times(cost)}, but that may be noise.")
    return None


def gain(evidence: PairedRuns, look: Look) -> Finding:
    """Pass for a confirmed gain, inconclusive while there may be one, and else blocked."""
    mirrored = [tally.swapped() for tally in evidence.tallies.values()]
    if fall_p_value(mirrored) <= ACCURACY_ALPHA * look.share:
        return Finding("pass", "The pass rate is confirmed higher.", "accuracy")
    saved = saving(evidence, SAVING_ALPHA * look.share)
    if saved and not may_have_fallen(evidence, look):
        return saved
    hinted = saving(evidence, math.erfc(look.futility / math.sqrt(2)) / 2)
    hopeful = saved or hinted or fall_score(mirrored) > look.futility
    if hopeful:
        return Finding("inconclusive", "There may be a gain, but these runs do not confirm it.")
    return NO_GAIN


def saving(evidence: PairedRuns, alpha: float) -> Finding | None:
    """A confirmed fall in cost or in time, for which the other hardly rises."""
    cost, time = cost_of(evidence), time_of(evidence)
    for amount, other in ((cost, time), (time, cost)):
        affordable = not other or other.rise <= TOLERATED_RISE
        if alpha and amount and amount.rise < 0 and affordable and amount.p_value(-1) <= alpha:
            reason = f"A saving of {-amount.rise:.1%} in {amount.name} is confirmed."
            return Finding("pass", reason, amount.name)
    return None


NO_GAIN = Finding(
    "blocked", "The rule asks for a gain in accuracy, cost or time. None is confirmed."
)
NO_HARM = Finding("pass", "No fall is confirmed, and no case looks broken.")
INVALID = Finding("inconclusive", "Some runs were invalid.")


def _fallen_scores(evidence: PairedRuns, rule: Criteria) -> Iterator[tuple[str, float, int]]:
    """Each graded score whose mean is too low: in words, with its p-value and how many there are.

    A check that only passes or fails is judged case by case. One that scores outside 0 to 1 is a
    measure, of which less may be better.
    """
    scores: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for before, after in evidence.pairs:
        for name in before.scores.keys() & after.scores.keys():
            scores[name].append((before.scores[name], after.scores[name]))
    values = {name: {score for pair in pairs for score in pair} for name, pairs in scores.items()}
    graded = [name for name, v in values.items() if v - {0, 1} and 0 <= min(v) <= max(v) <= 1]
    allowed = max(TOLERATED_SCORE_FALL, rule.margin)
    for name in sorted(graded):
        was, now = map(fmean, zip(*scores[name], strict=True))
        if was - now > allowed + 1e-9:
            p_value = lower_p_value([after - before + allowed for before, after in scores[name]])
            yield f"The score of {name} fell from {was:.2f} to {now:.2f}", p_value, len(graded)


def _doubled(evidence: PairedRuns, rule: Criteria) -> Amount | None:
    cost = cost_of(evidence) if rule.max_cost_rise is None else None
    return cost if cost and _DOUBLED <= cost.rise < math.inf else None


def _amount(evidence: PairedRuns, measure: Measure, name: Gain) -> Amount | None:
    figures = evidence.figures(measure)
    return Amount(name, *figures) if figures else None


def _limits(evidence: PairedRuns, rule: Criteria) -> list[tuple[str, Amount | None, float]]:
    wanted = (("cost", cost_of, rule.max_cost_rise), ("time", time_of, rule.max_time_rise))
    return [(name, of(evidence), limit) for name, of, limit in wanted if limit is not None]


def _times(amount: Amount) -> str:
    return f"A run takes {1 + amount.rise:.1f} times the {amount.name}"


def _past(amount: Amount, limit: float) -> str:
    return f"The rise in {amount.name} is {amount.rise:.0%}, past the limit of {limit * 100:g}%"
