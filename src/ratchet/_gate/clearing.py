"""Clears a candidate against a record of earlier runs, mostly without running the base.

A record may clear, and never blocks: the model may have drifted since. What it leaves in doubt goes
to fresh pairs.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from ratchet._gate import rules
from ratchet._gate.decide import SMALLEST_LOOK, Decision, decide, repeats_in_a_look
from ratchet._gate.retest import Breaks, Draw, retest, settled
from ratchet._gate.rules import Criteria, Finding
from ratchet._gate.trades import Balance, cases_of
from ratchet._statistics.beliefs import Beliefs
from ratchet._statistics.exact import fall_score
from ratchet._statistics.pairs import BASE, CANDIDATE, Outcomes, PairedRuns, Sample

Solo: TypeAlias = Callable[[int, Sequence[str]], Sequence[Sample]]
"""Runs each listed case once more under one version. It raises if a run is invalid."""

_CLEAR, _DOUBT = 0.22, 40
"""Bayes factors for a broad fall."""
_MOST_ROUNDS = 14
_CLEAR_IF_WEAK = 0.06
"""Where some case was recorded only once, or before changes that may each have fallen a little."""
_PLAIN_FALL = 2.6
_NO_FALL = -0.8
"""Standard deviations of the net change."""

_CLEARED = Finding("pass", "It does as well as the recorded runs, and no case looks broken.")


@dataclass(frozen=True, slots=True)
class Record:
    runs: Mapping[str, Sequence[Sample]]
    """By case."""
    current: Collection[str]
    """The cases whose record is of the base itself, and not of a commit before it."""


def decide_by_record(
    cases: Sequence[str],
    record: Record,
    solo: Solo,
    draw: Draw,
    rule: Criteria,
    level: Callable[[Criteria], Decision | None] | None = None,
) -> Decision:
    """`level` judges by fresh pairs with the commit of the record, where that is not the base."""
    screen = _Screen(cases, record, solo, rule)
    if not screen.may_be_lower():
        breaks = screen.breaks() or retest(screen.outcomes, draw, rule)
        return Decision.of(breaks.obstacle or _CLEARED, screen.evidence, breaks)
    before, after = screen.outcomes.runs
    earlier = Outcomes({case: before[case] for case in cases if case in record.current}, after)
    shared = replace(rule, share=rule.share / 2) if level else rule
    decision = decide(cases, draw, shared, earlier, wary=not level)
    held = level(shared) if level and decision.outcome == "pass" else None
    return held if held and held.outcome != "pass" else decision


class _Screen:
    def __init__(self, cases: Sequence[str], record: Record, solo: Solo, rule: Criteria) -> None:
        self._cases, self._solo, self._rule = cases, solo, rule
        self._probed, self._recorded = set(record.current), set(record.runs)
        self.outcomes = Outcomes({case: record.runs.get(case, ()) for case in cases})
        self._run(BASE, unrecorded := [case for case in cases if not record.runs.get(case)])
        self._probed.update(unrecorded)
        self._run(CANDIDATE, [*cases] * repeats_in_a_look(len(cases)))
        self.evidence = PairedRuns.of(*self.outcomes.runs)
        """Of the first round alone, as later ones pick their cases."""

    def may_be_lower(self) -> bool:
        """Runs the steadiest cases again, where a small fall shows best, until that is clear."""
        if rules.other_falls(self.evidence, self._rule):
            return True
        net = fall_score(self.evidence.tallies.values(), self._rule.margin)
        if not _NO_FALL < net < (0 if self._rule.margin else _PLAIN_FALL):
            return net > 0
        beliefs = Beliefs(self.outcomes.tallies.values())
        thin = any(tally.base_tries < 2 for tally in self.outcomes.tallies.values())
        clear = _CLEAR_IF_WEAK if thin or not self._probed.issuperset(self._cases) else _CLEAR
        size = max(SMALLEST_LOOK // 2, len(self._cases) // 5)
        for _ in range(_MOST_ROUNDS):
            tallies = self.outcomes.tallies
            odds = beliefs.broad_fall(tallies.values())
            if not math.log(clear) < odds < math.log(_DOUBT):
                break
            steady = sorted(tallies, key=lambda case: -beliefs.rate(tallies[case]))
            steady = sorted(steady[: 3 * size], key=lambda case: tallies[case].candidate_tries)
            self._again((steady * size)[:size])
        return odds > 0

    def breaks(self) -> Breaks | None:
        """None where a doubt outlasts the candidate's own runs."""
        failed = [case for case, t in self.outcomes.tallies.items() if t[2] < t[3]]
        if fall_score(tally.swapped() for tally in self.evidence.tallies.values()) > _PLAIN_FALL:
            # So large a gain may be the model's, and then the base passes more than its record.
            self._probed -= {*failed} & self._recorded
        self.probe(failed)
        for _ in range(_MOST_ROUNDS):
            balance = Balance.of(self.outcomes, self._rule)
            if not (lost := list(balance.doubts)):
                return Breaks()
            serious = list(filter(balance.is_strong, lost))
            hopeful = balance.allows(serious[:1], hopeful=True) and serious
            if hopeful and self.probe([*balance.mended, *balance.hopes]):
                continue
            if trade := settled(balance, lost, ()):
                return Breaks.of(balance, trade)
            unsure = cases_of([series for series in lost if series not in serious])
            if not (more := [*unsure, *(balance.hopes if hopeful else ())]):
                break
            self._again(more)
        return None

    def probe(self, cases: Sequence[str]) -> bool:
        """One run of the base, which may have changed. A record that it belies is dropped."""
        due = [case for case in cases if case not in self._probed]
        self._probed.update(due)
        for case, sample in zip(due, self._solo(BASE, due) if due else (), strict=True):
            if not _fits(sample, self.outcomes.runs[BASE][case]):
                self.outcomes.forget_base(case)
            self.outcomes.add(BASE, case, sample)
        return bool(due)

    def _again(self, cases: Sequence[str]) -> None:
        """Against one run of the base, more runs of the candidate alone would tell little."""
        tallies = self.outcomes.tallies
        self._run(BASE, [c for c in dict.fromkeys(cases) if tallies[c].base_tries < 2])
        self._run(CANDIDATE, cases)

    def _run(self, side: int, cases: Sequence[str]) -> None:
        for case, sample in zip(cases, self._solo(side, cases) if cases else (), strict=True):
            self.outcomes.add(side, case, sample)


def _fits(sample: Sample, recorded: Sequence[Sample]) -> bool:
    """Whether most of the recorded runs passed and failed the same checks."""
    same = sum((run.passed, run.failed) == (sample.passed, sample.failed) for run in recorded)
    return 2 * same > len(recorded)
