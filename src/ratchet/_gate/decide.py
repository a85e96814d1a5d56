"""From pairs of runs to a decision: on those in hand, or asking for more while there is doubt."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from ratchet._gate import rules
from ratchet._gate.rules import Criteria, Finding, Gain, Look, Outcome, looks_broken
from ratchet._statistics.exact import e_value, fallen_cases
from ratchet._statistics.intervals import Interval, rate_change
from ratchet._statistics.pairs import Pair, PairedRuns, Tally
from ratchet._terminal import plural

Draw: TypeAlias = Callable[[Sequence[str]], Sequence[Pair | None]]
"""Runs each listed case once more under both versions. None is a pair with an invalid run."""

LOOKS = (
    Look(0.05, -0.1),
    Look(0.15, 0.8),
    Look(0.20, 1.2),
    Look(0.20, 1.5),
    Look(0.15, 1.8),
    Look(0.13, 2.0),
    Look(0.12, 2.0),
)
ONLY_LOOK = Look(1, 0.55)
SMALLEST_LOOK = 20
"""Pairs. A smaller suite repeats its cases within each look."""
MOST_REPEATS = 5

INVALID = Finding("inconclusive", "Some runs were invalid.")
_NO_PASSES = Finding(
    "inconclusive", "The candidate passed no run, and the base next to none. Check the agent."
)
_NO_CASES = Finding("inconclusive", "There is no case that both versions ran.")


@dataclass(frozen=True, slots=True)
class Decision:
    outcome: Outcome
    reason: str
    gain: Gain | None
    change: Interval | None
    """In the pass rate on these cases. Retests are left out, as their cases were picked."""
    broken: Sequence[str]
    """The cases that are confirmed broken."""
    suspects: Sequence[str]
    """Those that look broken, unconfirmed."""
    evidence: PairedRuns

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
        return self.outcome == "blocked" and self.reason != rules.NO_GAIN.reason


def judge(evidence: PairedRuns, rule: Criteria) -> Decision:
    """Decide on runs whose number was fixed beforehand."""
    if not evidence.pairs:
        return _decision(_NO_CASES, evidence)
    broken = fallen_cases(evidence.tallies, rules.CASE_ALPHA)
    suspects = _suspects(evidence, PairedRuns(), broken)
    count = plural(len(suspects), "case")
    thin = Finding("inconclusive", f"There are too few runs to clear {count} that may be broken.")
    finding = (
        rules.harm(evidence, rule, ONLY_LOOK)
        or _breakage(broken)
        or (thin if suspects else None)
        or rules.unmeasured_limit(evidence, rule)
        or rules.unsettled_limit(evidence, rule)
        or (rules.gain(evidence, ONLY_LOOK) if rule.adopt else rules.NO_HARM)
    )
    return _decision(finding, evidence, broken, suspects)


def decide(cases: Sequence[str], draw: Draw, rule: Criteria) -> Decision:
    """Look at every case until the answer is clear, and retest the cases that look broken."""
    evidence = PairedRuns()
    if not cases:
        return _decision(_NO_CASES, evidence)
    batch = [*cases] * repeats_in_a_look(len(cases))
    retested = PairedRuns()
    for look in LOOKS:
        first, last = look is LOOKS[0], look is LOOKS[-1]
        valid = _add(batch, draw, evidence)
        if harm := rules.harm(evidence, rule, look):
            return _decision(harm, evidence, suspects=_suspects(evidence, retested, ()))
        finding = _settled(evidence, rule, look, last) if valid else INVALID
        if first or finding:
            broken, retests_valid = retest(evidence, draw, retested, rule.share)
            finding = _breakage(broken) or (finding if retests_valid else INVALID)
            if finding:
                return _decision(finding, evidence, broken, _suspects(evidence, retested, broken))
    raise AssertionError("The last look always settles.")


def repeats_in_a_look(cases: int) -> int:
    return min(math.ceil(SMALLEST_LOOK / cases), MOST_REPEATS)


def _settled(evidence: PairedRuns, rule: Criteria, look: Look, last: bool) -> Finding | None:
    """The answer, unless another look might change it."""
    if unmeasured := rules.unmeasured_limit(evidence, rule):
        return unmeasured
    if unsettled := rules.unsettled_limit(evidence, rule):
        return unsettled if last else None
    if not rule.adopt:
        return rules.NO_HARM if last or not rules.may_have_fallen(evidence, look) else None
    found = rules.gain(evidence, look)
    return found if found.outcome != "inconclusive" else rules.NO_GAIN if last else None


def retest(
    evidence: PairedRuns, draw: Draw, retested: PairedRuns | None = None, share: float = 1
) -> tuple[list[str], bool]:
    """Run each doubtful case until one is confirmed broken or all are cleared.

    Gives the broken cases, and whether every run was valid. Only the fresh runs can confirm, since
    the earlier ones picked the case. A gate retests twice, each time with half the chance of error;
    `retested` gathers the runs of both times, so that a cleared case is not picked again.
    """
    retested = retested or PairedRuns()

    def in_doubt(case: str) -> bool:
        tally = _overall(case, evidence, retested)
        # One failure under each version says nothing of whether the base usually passes.
        return looks_broken(tally) or tally == (0, 1, 0, 1)

    doubtful = list(filter(in_doubt, evidence.tallies))
    enough = len(doubtful) / (rules.CASE_ALPHA * share / 2)
    fresh = PairedRuns()
    while doubtful:
        if not _add(doubtful, draw, fresh, retested):
            return [], False
        if broken := [case for case in doubtful if e_value(fresh.tallies[case]) >= enough]:
            return broken, True
        doubtful = list(filter(in_doubt, doubtful))
    return [], True


def _add(cases: Sequence[str], draw: Draw, *records: PairedRuns) -> bool:
    """Draw a pair for each case, and say whether all were valid."""
    pairs = draw(cases)
    for case, pair in zip(cases, pairs, strict=True):
        if pair:
            for evidence in records:
                evidence.add(case, pair)
    return all(pairs)


def _overall(case: str, evidence: PairedRuns, retested: PairedRuns) -> Tally:
    if case not in retested.tallies:
        return evidence.tallies[case]
    return Tally(*map(sum, zip(evidence.tallies[case], retested.tallies[case], strict=True)))


def _suspects(evidence: PairedRuns, retested: PairedRuns, broken: Sequence[str]) -> list[str]:
    """The worst first."""
    tallies = {case: _overall(case, evidence, retested) for case in evidence.tallies}
    suspects = {case for case, tally in tallies.items() if looks_broken(tally)} - {*broken}
    return sorted(suspects, key=lambda case: (tallies[case].change, case))


def _breakage(broken: Sequence[str]) -> Finding | None:
    verb = "is" if len(broken) == 1 else "are"
    return (
        Finding("blocked", f"{plural(len(broken), 'case')} {verb} confirmed broken.")
        if broken
        else None
    )


def _decision(
    finding: Finding, evidence: PairedRuns, broken: Sequence[str] = (), suspects: Sequence[str] = ()
) -> Decision:
    if finding.outcome == "pass" and not any(t.candidate_passes for t in evidence.tallies.values()):
        finding = _NO_PASSES
    changes = [after.passed - before.passed for before, after in evidence.pairs]
    change = rate_change(changes) if changes else None
    return Decision(
        finding.outcome, finding.reason, finding.gain, change, broken, suspects, evidence
    )
