"""From pairs of runs to a decision: on those in hand, or asking for more while there is doubt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ratchet._gate import rules
from ratchet._gate.retest import MOST_RETESTS, Breaks, Draw, retest, settled
from ratchet._gate.rules import Criteria, Finding, Look, looks_broken
from ratchet._gate.trades import Balance, cases_of
from ratchet._statistics.beliefs import Beliefs
from ratchet._statistics.exact import fall_score, fallen_groups
from ratchet._statistics.intervals import Interval, rate_change
from ratchet._statistics.pairs import Outcomes, PairedRuns, Series
from ratchet._terminal import plural

LOOKS = (
    Look(0.02, 0.1),
    Look(0.10, 0.6),
    Look(0.20, 1.0),
    Look(0.22, 1.2),
    Look(0.18, 1.5),
    Look(0.15, 1.7),
    Look(0.13, 2.0),
)
ONLY_LOOK = Look(1, 0.55)
SMALLEST_LOOK = 20
"""Pairs. A smaller suite repeats its cases within each look."""
MOST_REPEATS = 5

_WARY = 1.5
"""How much lower each stopping boundary is, once a record has raised a doubt."""
_BROAD, _NO_FALL, _PLAIN = -2.5, -0.5, 1.0
"""See `_may_have_fallen`."""
_NO_PASSES = Finding(
    "inconclusive",
    "The candidate passed no run, and the base next to none. Check the agent.",
    lasting=True,
)
_NO_CASES = Finding("inconclusive", "There is no case that both versions ran.", lasting=True)


@dataclass(frozen=True, slots=True)
class Decision:
    finding: Finding
    breaks: Breaks
    change: Interval | None
    """In the pass rate on these cases. Retests are left out, as their cases were picked."""
    evidence: PairedRuns

    @classmethod
    def of(cls, finding: Finding, evidence: PairedRuns, breaks: Breaks | None = None) -> "Decision":
        breaks = breaks or Breaks()
        if finding.outcome == "pass" and breaks.finding:
            gained = f" {finding.reason}" if finding.gain else ""
            finding = replace(finding, reason=breaks.finding.reason + gained)
        passes = any(tally.candidate_passes for tally in evidence.tallies.values())
        changes = [after.passed - before.passed for before, after in evidence.pairs]
        return cls(
            _NO_PASSES if finding.outcome == "pass" and not passes else finding,
            breaks,
            rate_change(changes) if changes else None,
            evidence,
        )

    @property
    def outcome(self) -> rules.Outcome:
        return self.finding.outcome

    @property
    def could_miss(self) -> float | None:
        """The largest fall that these runs leave possible.

        The gate stops when the runs look good, so a rise that may be luck earns no credit.
        """
        if self.change is None:
            return None
        estimate, low = self.change.estimate, self.change.low
        return 0 if low > 0 else min(1, max(0, estimate) - low)

    @property
    def harmed(self) -> bool:
        """Whether it is blocked by what was found, rather than for want of a gain."""
        return self.outcome == "blocked" and self.finding != rules.NO_GAIN


def judge(outcomes: Outcomes, rule: Criteria) -> Decision:
    """Decide on runs whose number was fixed beforehand."""
    evidence = PairedRuns.of(*outcomes.runs)
    if not evidence.pairs:
        return Decision.of(_NO_CASES, evidence)
    balance = Balance.of(outcomes, rule)
    tallies = {Series(case): tally for case, tally in outcomes.tallies.items()}
    tallies |= {
        s: t for s, t in outcomes.of_failing_cases().items() if t != outcomes.tallies[s.case]
    }
    confirmed = fallen_groups({s: [tally] for s, tally in tallies.items()}, rules.CASE_ALPHA)
    confirmed = [series for series in confirmed if not series.check or series in balance.doubts]
    looking = [
        s for s in tallies if looks_broken(tallies[s]) and (not s.check or s in balance.doubts)
    ]
    balance = replace(balance, doubts=dict.fromkeys(looking, math.inf), hopes=[])
    found = settled(balance, list(dict.fromkeys([*confirmed, *looking])), confirmed)
    if looking and not found:
        count = plural(len(cases_of(looking)), "case")
        reason = f"There are too few runs to tell about {count} that may be broken."
        found = Finding("inconclusive", reason)
    breaks = Breaks.of(balance, found, confirmed)
    finding = (
        rules.harm(evidence, rule, ONLY_LOOK)
        or breaks.obstacle
        or rules.unmeasured_limit(evidence, rule)
        or rules.unsettled(evidence, rule, ONLY_LOOK)
        or (rules.gain(evidence, ONLY_LOOK) if rule.adopt else rules.NO_HARM)
    )
    return Decision.of(finding, evidence, breaks)


def decide(
    cases: Sequence[str],
    draw: Draw,
    rule: Criteria,
    earlier: Outcomes | None = None,
    wary: bool = False,
) -> Decision:
    """Look at every case until the answer is clear, and retest the cases that look broken.

    `earlier` runs steer the retests, and confirm nothing. A `wary` gate looks for longer.
    """
    evidence, outcomes = PairedRuns(), earlier or Outcomes()
    if not cases:
        return Decision.of(_NO_CASES, evidence)
    batch = [*cases] * repeats_in_a_look(len(cases))
    for look in LOOKS:
        first, last = look is LOOKS[0], look is LOOKS[-1]
        look = replace(look, futility=look.futility - _WARY * wary)
        pairs = draw(batch)
        for case, pair in zip(batch, pairs, strict=True):
            if pair:
                evidence.add(case, pair)
                outcomes.add_pair(case, pair)
        if harm := rules.harm(evidence, rule, look):
            return Decision.of(harm, evidence, Breaks.of(Balance.of(outcomes, rule), None))
        if not all(pairs):
            return Decision.of(rules.INVALID, evidence, Breaks.of(Balance.of(outcomes, rule), None))
        # Retests show which cases are steady, and so whether their failures hint at a broad fall.
        breaks = retest(outcomes, draw, rule) if first else Breaks()
        finding = breaks.obstacle or _settled(evidence, outcomes, rule, look, last)
        if finding:
            breaks = breaks if first else retest(outcomes, draw, rule)
            return Decision.of(breaks.obstacle or finding, evidence, breaks)
    raise AssertionError("The last look always settles.")


def repeats_in_a_look(cases: int) -> int:
    return min(math.ceil(SMALLEST_LOOK / cases), MOST_REPEATS)


def most_runs(cases: int) -> int:
    """What a gate on so many cases stays within, unless very many of them are in doubt for long."""
    return 2 * (cases * repeats_in_a_look(cases) * (len(LOOKS) + 4) + 3 * MOST_RETESTS)


def _settled(
    evidence: PairedRuns, outcomes: Outcomes, rule: Criteria, look: Look, last: bool
) -> Finding | None:
    """The answer, unless another look might change it."""
    if unmeasured := rules.unmeasured_limit(evidence, rule):
        return unmeasured
    if unsettled := rules.unsettled(evidence, rule, look):
        return unsettled if last else None
    if not rule.adopt:
        return (
            rules.NO_HARM if last or not _may_have_fallen(evidence, outcomes, rule, look) else None
        )
    found = rules.gain(evidence, look)
    return found if found.outcome != "inconclusive" else rules.NO_GAIN if last else None


def _may_have_fallen(evidence: PairedRuns, outcomes: Outcomes, rule: Criteria, look: Look) -> bool:
    """Either the net fall is well past the boundary, or the steady cases hint at a broad one.

    The hint is the logarithm of a Bayes factor. It sees a small fall in far fewer runs.
    """
    net = fall_score(evidence.tallies.values(), rule.margin) - look.futility
    if rule.margin or not _NO_FALL < net <= _PLAIN:
        return net > 0
    tallies = outcomes.tallies.values()
    return Beliefs(tallies).broad_fall(tallies) > _BROAD + look.futility
