"""Tests the finalist against the start, once, on cases that the reviser never saw.

The tests and their chances of error are those of the gate's `adopt` rule. Only the timing of the
looks is our own: it is fixed beforehand from the budget, so that a small one loses no power.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from random import Random

from ratchet._gate import rules
from ratchet._gate.decide import SMALLEST_LOOK, retest
from ratchet._gate.rules import Finding, Look, SettledError
from ratchet._improve.lab import Lab
from ratchet._improve.search import Version
from ratchet._improve.split import Split
from ratchet._results.records import Case
from ratchet._runner.budget import BudgetSpentError
from ratchet._statistics.pairs import Evidence, Pair, Sample
from ratchet._terminal import listing

_EARLY = Look(share=0.15, doubt=0.3)
_MOST_PASSES = 8
"""Over the held-out cases."""
_UNCLEARED = Finding("inconclusive", "It saves, but the budget did not clear every held-out case.")


@dataclass(slots=True)
class Confirmation:
    finding: Finding
    evidence: Evidence = field(default_factory=Evidence)
    suspects: Sequence[str] = ()
    """Held-out cases that look broken, which the budget could neither confirm nor clear."""
    invalid: bool = False
    """Whether a run that could not be graded ended it."""


def schedule(cases: int, affordable: int) -> dict[int, Look]:
    """The looks, by the number of pairs in hand. Their shares of the chance of error add to 1."""
    first = max(cases, SMALLEST_LOOK)
    last = min(affordable, first * _MOST_PASSES)
    early = {pairs: _EARLY for pairs in (first, first * 2, first * 4) if pairs * 1.5 <= last}
    return early | {last: Look(1 - _EARLY.share * len(early), _EARLY.doubt)}


def confirm(lab: Lab, start: str, finalist: Version, cases: Split) -> Confirmation:
    trial = _Trial(lab, start, finalist.text, cases.holdout)
    critical = [case for case in (*cases.train, *cases.holdout) if case.critical]
    critical += [case for case, run in finalist.runs.items() if run.critical_failures]
    try:
        trial.check(critical)
        finding = trial.look()
        if finding.outcome == "pass":
            return trial.clear(finding)
    except SettledError as settled:
        invalid = settled.finding.outcome == "inconclusive"
        return Confirmation(settled.finding, trial.evidence, invalid=invalid)
    except BudgetSpentError as spent:
        finding = Finding("inconclusive", str(spent))
    return Confirmation(finding, trial.evidence)


class _Trial:
    def __init__(self, lab: Lab, start: str, finalist: str, cases: Sequence[Case]) -> None:
        self.evidence = Evidence()
        self._lab = lab
        self._order = Random(finalist)
        self._texts = start, finalist
        self._cases = {case.id: case for case in cases}

    def check(self, critical: Sequence[Case]) -> None:
        self._run([(self._texts[1], case) for case in critical])

    def look(self) -> Finding:
        turns = cycle(self._cases)
        for pairs, look in schedule(len(self._cases), self._lab.runs_left() // 2).items():
            batch = list(islice(turns, max(1, pairs - len(self.evidence.pairs))))
            for case, pair in zip(batch, self._draw(batch), strict=True):
                self.evidence.add(case, pair)
            harm = rules.harm(self.evidence, rules.Rule(), look)
            finding = harm or rules.gain(self.evidence, look)
            if finding.outcome != "inconclusive":
                break
        return finding

    def clear(self, gain: Finding) -> Confirmation:
        """A gain overall does not excuse a broken case, so those that did worse run again."""
        saving = gain.gain != "accuracy"
        if saving and len(self.evidence.tallies) < len(self._cases):
            return Confirmation(_UNCLEARED, self.evidence)
        fresh = Evidence()
        try:
            broken, _ = retest(self.evidence, self._draw, fresh)
        except BudgetSpentError:
            suspects = [
                self._cases[case].name
                for case, tally in self.evidence.tallies.items()
                if rules.looks_broken(tally) and rules.looks_broken(fresh.tallies.get(case, tally))
            ]
            return Confirmation(
                _UNCLEARED if saving and suspects else gain, self.evidence, suspects
            )
        if broken:
            names = listing([self._cases[case].name for case in broken])
            gain = Finding("blocked", f"It breaks held-out cases: {names}.")
        return Confirmation(gain, self.evidence)

    def _draw(self, cases: Sequence[str]) -> list[Pair]:
        """Chance picks which goes first, or a warm cache would pass for a saving."""
        firsts = [self._order.randrange(2) for _ in cases]
        runs = self._run(
            [
                (self._texts[side], self._cases[case])
                for case, first in zip(cases, firsts, strict=True)
                for side in (first, 1 - first)
            ]
        )
        return [(runs[2 * n + first], runs[2 * n + 1 - first]) for n, first in enumerate(firsts)]

    def _run(self, jobs: Sequence[tuple[str, Case]]) -> list[Sample]:
        runs = self._lab.run(jobs)
        for (text, case), run in zip(jobs, runs, strict=True):
            if run.error:
                raise SettledError(Finding("inconclusive", f"{case.name} is invalid: {run.error}"))
            if text == self._texts[1] and run.failed_critically:
                raise SettledError(Finding("blocked", f"It fails {case.name}, which is critical."))
        return [run.sample for run in runs]
