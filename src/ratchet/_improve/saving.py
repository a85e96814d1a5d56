"""Whether a revision costs less, and still passes the training cases. It confirms nothing."""

from collections import Counter
from collections.abc import Sequence

from ratchet._gate.rules import TOLERATED_RISE, Amount, cost_of, time_of
from ratchet._improve.training import Candidate, Training
from ratchet._results.records import Case, samples_by_case
from ratchet._statistics.pairs import PairedRuns

CASES = 20
"""On which a saving is tried. Twice as many where a saving is the goal."""
LEAST_SAVING = 0.01
"""As a fraction of the cost."""

_LIKELY = 0.13
"""The p-value of a saving that is worth confirming. Three cases can reach it."""
_BATCH = 4


class Saving:
    def __init__(self, training: Training, margin: float, asked: bool) -> None:
        """Where it is `asked` for, a shorter text counts although the runs cannot measure that."""
        self._training, self._margin, self._asked = training, margin, asked
        self._most = CASES * (1 + asked)
        self._cases: list[Case] = []
        """Those that passed before the first saving, so that small losses cannot add up."""
        self._breaks: Counter[Case] = Counter()

    def cases(self, best: Candidate) -> list[Case]:
        """To try a revision on. None, where it could not be measured or paid for."""
        if not self._cases and (
            self._asked or any(r.usage or r.seconds for r in best.runs.values())
        ):
            lacking = max(0, self._most - len(best.runs))
            self._training.run(best, self._training.waiting(best)[:lacking])
            self._cases = best.cases("passed")[: self._most]
        return self._cases if self._training.runs_left() >= len(self._cases) else []

    def saves(self, child: Candidate, cases: Sequence[Case]) -> bool:
        """The cases that earlier revisions broke go first, so that a bad one costs few runs."""
        ordered = sorted(cases, key=lambda case: -self._breaks[case])
        for done in range(0, len(ordered), _BATCH):
            runs = self._training.run(child, ordered[done : done + _BATCH])
            # One slip does not sink it; two do.
            again = self._training.run(child, [r.case for r in runs if r.status == "failed"])
            self._breaks.update(run.case for run in again if run.status == "failed")
            too_many = len(child.cases("failed")) > self._margin * len(cases)
            if too_many or any(run.failed_critically for run in runs):
                return False
        return len(child.runs) == len(cases) and self._is_cheaper(child)

    def _is_cheaper(self, child: Candidate) -> bool:
        evidence = PairedRuns.of(*(samples_by_case(v.runs.values()) for v in (child.parent, child)))
        cost, time = cost_of(evidence), time_of(evidence)
        # These runs were not interleaved, so a rise in time is left for the confirmation to judge.
        affordable = not cost or cost.rise <= TOLERATED_RISE
        is_shorter = self._asked and len(child.text) < len(child.parent.text)
        return _fell(cost, LEAST_SAVING) or (
            affordable and (is_shorter or _fell(time, TOLERATED_RISE))
        )


def _fell(amount: Amount | None, least: float) -> bool:
    return amount is not None and amount.rise <= -least and amount.p_value(-1) <= _LIKELY
