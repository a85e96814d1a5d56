"""Whether a revision mends more training cases than it breaks. It steers, and confirms nothing.

How many runs that takes depends on the agent, and is learnt as the search goes:

- While most revisions help and break next to nothing, any clean gain is taken to be real.
- Otherwise a revision runs until its gain stands clear of reshuffling.
- Where even repeats differ, a few runs say little and many cost too much. Only a plain loss counts.
"""

import math
from collections.abc import Iterable, Sequence

from ratchet._improve.training import Candidate, Training
from ratchet._results.records import Case, Status
from ratchet._revise.causes import group
from ratchet._statistics.reshuffling import Flips, mend_factor

FAILURES = 12
"""That a revision meets first. If it mends none, it is dropped."""
PASSES = 3
"""That it meets at a time."""
REPEATS = 8
"""Failures that run a second time, to show whether repeats differ."""
CHURN = 0.04
"""Revisions that break more than this share of the passes reshuffle cases."""
FEWEST_PASSES, MOST_RUNS = 9, 80
"""To prove a revision."""
LIKELY, UNLIKELY = 12, 0.25
"""Odds of a real mend: those that prove a revision, and those that drop one at the start."""
PLAIN = 2.0
"""Standard deviations of a plain loss."""


class Screening:
    def __init__(self, training: Training) -> None:
        self._training = training
        self._repeats: list[bool] = []
        """Whether each failure that ran again then passed."""
        self._kept: dict[Candidate, bool] = {}
        """Of every revision that has been screened."""

    def gains(self, child: Candidate, shown: Sequence[Case] = ()) -> bool:
        """`shown` are the cases that the revision was made from."""
        self.forget(child)
        unrun = self._failures(child)
        self._training.run(child, ([c for c in shown if c in unrun] or unrun)[:FAILURES])
        mended = child.flipped("failed")
        if len(self._repeats) < REPEATS // 2:
            self._repeat(Candidate(child.parent.text), mended[: REPEATS // 2])
        self._kept[child] = bool(mended) and self._is_better(child)
        return self._kept[child]

    def forget(self, child: Candidate) -> None:
        self._kept.pop(child, None)

    def holds_up(self, last: Candidate) -> bool:
        """Whether it is still the best version seen, in the light of the runs since it was kept."""
        doubted = self._kept.get(last) and self.is_wary and not self._is_proved(last)
        if doubted and self._training.runs_left() >= MOST_RUNS // 2 and not self.gains(last):
            return False
        return not any(self._has_lost(version, last) for version in last.ancestors())

    def second_look(self, parent: Candidate) -> Candidate | None:
        """A dropped revision whose gain shows, now that more of the parent's failures are known."""
        dropped = [c for c, kept in self._kept.items() if c.origin is parent and not kept]
        for child in dropped:
            self._training.run(child, self._akin(child)[:PASSES])
        dropped.sort(key=self._factor, reverse=True)
        return next((c for c in dropped if self._factor(c) > 1 and self.gains(c)), None)

    @property
    def repeats_differ(self) -> bool:
        return sum(self._repeats) > len(self._repeats) / 5

    @property
    def reshuffles(self) -> bool:
        broken = _broken(self._kept)
        return broken.flipped > max(1, CHURN * broken.tried)

    @property
    def is_wary(self) -> bool:
        """Where revisions often fail, one that mends a case may owe that to reshuffling too."""
        kept = sum(self._kept.values())
        return not self.repeats_differ and (self.reshuffles or len(self._kept) > 1 + 1.5 * kept)

    def _is_better(self, child: Candidate) -> bool:
        began = len(self._training.runs)
        while self._recheck(child):
            score = _score(child)
            if self.repeats_differ or score <= -PLAIN:
                return score > -PLAIN
            broken, rechecked = child.flips("passed")
            is_clean = score > 0 and broken <= rechecked / PASSES
            if self._is_proved(child) or (is_clean and not self.is_wary):
                return True
            # The more it has cost, the more promise it must show to go on.
            spent = (len(self._training.runs) - began) / MOST_RUNS
            if spent >= 1 or self._factor(child) <= UNLIKELY * (LIKELY / UNLIKELY) ** spent:
                return False
            if not self._extend(child):
                has_met_all = self._training.runs_left() > 0
                return score > 0 and (not self.reshuffles or (has_met_all and score >= 1))
        return False

    def _is_proved(self, child: Candidate) -> bool:
        """Before its own runs, its odds are those of the other revisions from its proposer."""
        fates = [self._kept[other] for other in self._siblings(child)]
        odds = self._factor(child) * (sum(fates) + 1) / (fates.count(False) + 1)
        return odds >= LIKELY and _score(child) > 0 and child.flips("passed").tried >= FEWEST_PASSES

    def _factor(self, child: Candidate) -> float:
        passes, failures = (len(child.parent.cases(status)) + 2 for status in ("passed", "failed"))
        causes = [child.flips("failed", cases) for cases in _causes(child.parent)]
        usual = _broken(self._siblings(child))
        return mend_factor(causes, child.flips("passed"), usual, passes / failures)

    def _siblings(self, child: Candidate) -> list[Candidate]:
        """From the same proposer, as a larger change reshuffles more."""
        return [c for c in self._kept if c is not child and c.proposer == child.proposer]

    def _has_lost(self, earlier: Candidate, later: Candidate) -> bool:
        mended, broken = (len(later.flipped(status, earlier)) for status in ("failed", "passed"))
        by_chance = self.repeats_differ or self.reshuffles
        return broken - mended > (PLAIN * math.sqrt(mended + broken) if by_chance else 1)

    def _repeat(self, version: Candidate, cases: Sequence[Case]) -> None:
        """Run again cases that failed, until it is known whether repeats differ."""
        if not self.repeats_differ:
            again = self._training.run(version, cases[: REPEATS - len(self._repeats)])
            self._repeats += [run.status == "passed" for run in again]

    def _recheck(self, child: Candidate) -> bool:
        """Run a few more cases that passed, and every critical one. False if that rules it out."""
        # A case that has often passed is the least likely to show harm.
        passes = self._unrun(child, "passed")
        passes.sort(key=lambda case: (not case.critical, self._training.passes[case]))
        runs = self._training.run(child, passes[: max(PASSES, sum(c.critical for c in passes))])
        held = {*child.parent.cases("passed")}
        if any(run.failed_critically for case, run in child.runs.items() if case in held):
            return False
        self._repeat(child, [run.case for run in runs if run.status == "failed"])
        return not passes or child.flips("passed").tried > 0

    def _extend(self, child: Candidate) -> bool:
        """Bring more cases into the comparison. False where there are none, or no budget."""
        training, before = self._training, len(self._training.runs)
        if not self._unrun(child, "passed"):
            waiting = sorted(training.waiting(child.parent), key=lambda c: c not in child.runs)
            training.run(child.parent, waiting[: 2 * PASSES])
        training.run(child, self._failures(child)[:PASSES])
        can_go_on = training.runs_left() > 0 and bool(self._unrun(child, "passed"))
        return len(training.runs) > before or can_go_on

    def _failures(self, child: Candidate) -> list[Case]:
        return list(dict.fromkeys([*self._akin(child), *self._unrun(child, "failed")]))

    def _akin(self, child: Candidate) -> list[Case]:
        """Failures with the cause of a mended one. They tell most about whether that was luck."""
        mended = {*child.flipped("failed")}
        akin = {case for cases in _causes(child.parent) if mended & {*cases} for case in cases}
        return [case for case in self._training.waiting(child) if case in akin]

    def _unrun(self, child: Candidate, status: Status) -> list[Case]:
        cases = set(child.parent.cases(status))
        return [case for case in self._training.waiting(child) if case in cases]


def _broken(revisions: Iterable[Candidate]) -> Flips:
    counts = [revision.flips("passed") for revision in revisions]
    return Flips(sum(each.flipped for each in counts), sum(each.tried for each in counts))


def _causes(version: Candidate) -> list[list[Case]]:
    """Its failures, each under the commonest of its causes."""
    causes = group(list(version.runs.values()))
    first = {run.case: cause for cause in reversed(causes) for run in cause.runs}
    return [[run.case for run in cause.runs if first[run.case] is cause] for cause in causes]


def _score(child: Candidate) -> float:
    """The net gain in standard deviations. Each case that it ran stands for some others."""
    gain = variance = 0.0
    for status, sign in (("failed", 1), ("passed", -1)):
        flipped, tried = child.flips(status)
        weight = len(child.parent.cases(status)) / max(1, tried)
        gain, variance = gain + sign * flipped * weight, variance + flipped * weight**2
    return gain / math.sqrt(variance or 1)
