"""Whether a revision mends more training cases than it breaks. It steers, and confirms nothing.

How many runs that takes depends on the agent, and is learnt as the search goes:

- While revisions break next to nothing, any net gain is taken to be real.
- Once they are seen to reshuffle cases, a revision runs until its gain stands clear of that.
- Where even repeats differ, a few runs say little and many cost too much. Only a plain loss counts.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ratchet._improve.training import Candidate, Training
from ratchet._results.records import Case, Status
from ratchet._revise.causes import group

FAILURES = 12
"""That a revision meets first. If it mends none, it is dropped."""
PASSES = 3
"""That it meets at a time."""
REPEATS = 8
"""Failures that run a second time, to show whether repeats differ."""
CHURN = 0.04
"""Revisions that break more than this share of the passes reshuffle cases."""
FEWEST_PASSES, FEWEST, MOST = 9, 30, 80
"""Where they do: passes before a revision is kept, cases before it is dropped, and at most."""
CLEAR, LEAST, PLAIN = 2.5, 1.0, 2.0
"""Standard deviations: of a gain that ends the screening, of one that is enough when the cases run
out, and of a plain loss."""
_MOST_BORROWED = 30
"""Runs' worth of weight that other revisions have, in a revision's rate of breaking."""
_COINCIDENCE = 0.03
"""The chance that luck mends every case of some cause, below which it was not luck."""


@dataclass(frozen=True, slots=True)
class Flips:
    """What became of one version's failures, or of its passes, under another."""

    cases: int
    tried: int
    flipped: int

    @property
    def weight(self) -> float:
        """The cases that each tried one stands for."""
        return self.cases / max(1, self.tried)


class Screening:
    def __init__(self, training: Training) -> None:
        self._training = training
        self._repeats: list[bool] = []
        """Whether each failure that ran again then passed."""
        self.fruitless = 0
        """Revisions that mended nothing, or that the guards refused."""
        self._rechecked: Counter[str] = Counter()
        self._broken: Counter[str] = Counter()
        """Both are by proposer, as a larger change reshuffles more."""
        self._unproved: set[Candidate] = set()
        """Kept on a few runs, before revisions were seen to reshuffle cases."""

    def gains(self, parent: Candidate, child: Candidate, shown: Sequence[Case] = ()) -> bool:
        """`shown` are the cases that the revision was made from."""
        unrun = self._unrun(parent, child, "failed")
        self._training.run(child, ([c for c in shown if c in unrun] or unrun)[:FAILURES])
        if not child.cases("passed"):
            self.fruitless += 1
            return False
        if len(self._repeats) < REPEATS // 2:
            cases = [case for case in child.cases("passed") if case in parent.cases("failed")]
            self._repeat(Candidate(parent.text), cases[: REPEATS // 2])
        while self._recheck(parent, child):
            mended, broken = self._flips(parent, child)
            made = len(child.runs)
            if self.repeats_differ:
                return _seen_score(mended, broken) > -PLAIN
            if not self.reshuffles:
                unsure = broken.flipped or self._rechecked.total() < self._passes_to_trust
                if unsure and made < FEWEST and self._extend(parent, child):
                    continue
                self._unproved.add(child)
                return mended.flipped > broken.flipped
            score = self._score(mended, broken, child.steps[-1].proposer)
            ahead = broken.tried >= FEWEST_PASSES and _seen_score(mended, broken) > 0
            if ahead and (score >= CLEAR or _mends_a_cause(parent, child)):
                return True
            # The longer it has run, the more promise it must show to go on.
            if made >= FEWEST and score < CLEAR * made / MOST - 1:
                return False
            if made >= MOST or not self._extend(parent, child):
                ran_out = made < MOST and self._training.runs_left() > 0
                return _seen_score(mended, broken) >= LEAST if ran_out else ahead and score >= PLAIN
        return False

    def holds_up(self, kept: Sequence[Candidate]) -> bool:
        """Whether the last version, a revision of the one before, is still the best one seen.

        Only the last is retested. If it holds up, it does so with all the earlier revisions in it.
        """
        *earlier, last = kept
        retested = last in self._unproved and self.reshuffles and not self.repeats_differ
        if retested and self._training.runs_left() >= FEWEST:
            self._unproved.remove(last)
            if not self.gains(earlier[-1], last):
                return False
        return not any(self._has_lost(version, last) for version in earlier)

    def net(self, one: Candidate, other: Candidate) -> int:
        """Cases mended less cases broken, among those that both have run."""
        mended, broken = self._flips(one, other)
        return mended.flipped - broken.flipped

    @property
    def repeats_differ(self) -> bool:
        return sum(self._repeats) > len(self._repeats) / 5

    @property
    def _passes_to_trust(self) -> int:
        """Where revisions often mend nothing, those that mend a case may owe it to reshuffling."""
        return min(MOST, FEWEST * max(0, self.fruitless - len(self._unproved) // 3))

    @property
    def reshuffles(self) -> bool:
        return self._broken.total() > max(1, CHURN * self._rechecked.total())

    def _has_lost(self, earlier: Candidate, later: Candidate) -> bool:
        mended, broken = (flips.flipped for flips in self._flips(earlier, later))
        margin = CLEAR * math.sqrt(mended + broken) if self.repeats_differ else 1
        return broken - mended > margin

    def _score(self, mended: Flips, broken: Flips, proposer: str) -> float:
        """The net gain, in standard deviations of what reshuffling alone would give."""
        others = max(0, self._rechecked[proposer] - broken.tried)
        usual = (max(0, self._broken[proposer] - broken.flipped) + 0.5) / (others + 5)
        # Few passes have run again, so their rate of breaking is drawn towards the usual one.
        borrowed = min(others, _MOST_BORROWED) + 5
        rate = (broken.flipped + borrowed * usual) / (broken.tried + borrowed)
        loss = rate * broken.cases
        # Reshuffling would mend as many as it breaks. Both counts come from samples.
        spread = mended.weight * max(0.5, 1 - loss / max(1, mended.cases))
        spread += (1 - rate) * broken.cases / (broken.tried + borrowed)
        return (mended.flipped * mended.weight - loss) / (math.sqrt(loss * spread) or 1 / CLEAR)

    def _flips(self, one: Candidate, other: Candidate) -> tuple[Flips, Flips]:
        def of(status: Status, to: Status) -> Flips:
            cases = one.cases(status)
            tried = [other.runs[case].status for case in cases if case in other.runs]
            return Flips(len(cases), len(tried), tried.count(to))

        return of("failed", "passed"), of("passed", "failed")

    def _repeat(self, version: Candidate, cases: Sequence[Case]) -> None:
        """Run again cases that failed, until it is known whether repeats differ."""
        if not self.repeats_differ:
            again = self._training.run(version, cases[: REPEATS - len(self._repeats)])
            self._repeats += [run.status == "passed" for run in again]

    def _recheck(self, parent: Candidate, child: Candidate) -> bool:
        """Run a few more cases that passed, and every critical one. False if that rules it out."""
        # A case that has often passed is the least likely to show harm.
        passed = Counter(run.case for run in self._training.runs if run.status == "passed")
        passes = self._unrun(parent, child, "passed")
        passes.sort(key=lambda case: (not case.critical, passed[case]))
        runs = self._training.run(child, passes[: max(PASSES, sum(c.critical for c in passes))])
        if any(run.failed_critically for run in runs):
            return False
        broken = [run.case for run in runs if run.status == "failed"]
        self._repeat(child, broken)
        self._rechecked[child.steps[-1].proposer] += len(runs)
        self._broken[child.steps[-1].proposer] += len({*broken} - {*child.cases("passed")})
        return not passes or self._flips(parent, child)[1].tried > 0

    def _extend(self, parent: Candidate, child: Candidate) -> bool:
        """Bring more cases into the comparison. False where there are none, or no budget."""
        if not self._unrun(parent, child, "passed"):
            self._training.run(parent, self._training.waiting(parent)[: 2 * PASSES])
        ran = self._training.run(child, self._unrun(parent, child, "failed")[:PASSES])
        return bool(
            ran or (self._training.runs_left() > 0 and self._unrun(parent, child, "passed"))
        )

    def _unrun(self, parent: Candidate, child: Candidate, status: Status) -> list[Case]:
        cases = set(parent.cases(status))
        return [case for case in self._training.waiting(child) if case in cases]


def _seen_score(mended: Flips, broken: Flips) -> float:
    """The net gain in standard deviations, by this revision's own runs alone."""
    noise = math.sqrt(mended.flipped * mended.weight**2 + broken.flipped * broken.weight**2)
    return (mended.flipped * mended.weight - broken.flipped * broken.weight) / (noise or 1)


def _mends_a_cause(parent: Candidate, child: Candidate) -> bool:
    """Reshuffling mends cases here and there. A real mend takes all of those with one cause."""
    causes = group([run for case, run in parent.runs.items() if case in child.runs])
    failed, passed = {run.case for cause in causes for run in cause.runs}, {*child.cases("passed")}
    for cause in causes:
        if (cases := {run.case for run in cause.runs}) <= passed:
            luck = (len((failed - cases) & passed) + 1) / (len(failed - cases) + 2)
            if len(causes) * luck ** len(cases) <= _COINCIDENCE:
                return True
    return False
