"""Looks for a better text on the training cases. It claims nothing: `confirm` does that.

Runs go where they teach the most. A version runs only until enough failures are in hand. Its
revision meets those failures first and then the cases that have waited longest, so that harm
surfaces as the next round's failures.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ratchet._errors import RatchetError
from ratchet._gate.rules import TOLERATED_RISE
from ratchet._improve.lab import Lab
from ratchet._models.interface import Model
from ratchet._results.records import Case, Run
from ratchet._revise.effect import Effect, measure
from ratchet._revise.evidence import gather
from ratchet._revise.guards import Guards
from ratchet._revise.reviser import Draft, Goal, drafts

FAILURES = 6
"""In hand before each revision."""
SHOWINGS = 6
"""A case that fails on after so many revisions is set aside, so that it crowds out no other."""
PATIENCE = 8
"""Rounds without progress before accuracy is given up."""
CLEARLY = 2
"""Standard deviations. A revision that is less plainly worse stays, and its harm is mended."""
SMALLEST_BATCH = 4
COST_CASES = 20
"""Passing cases, on which a saving is tried."""
COST_PATIENCE = 2
LEAST_SAVING = 0.01
"""As a fraction of the cost."""

OUT_OF_BUDGET = "The search spent its share of the budget."
_STALLED = "Progress stopped."


@dataclass(frozen=True, slots=True)
class Reviser:
    model: Model
    guards: Guards
    evidence_tokens: int


@dataclass(slots=True)
class Version:
    text: str
    steps: Sequence[Draft] = ()
    """The revisions that lead here from the start."""
    runs: dict[Case, Run] = field(default_factory=dict)

    def child(self, draft: Draft) -> "Version":
        return Version(draft.after or self.text, (*self.steps, draft))

    def cases(self, status: str) -> list[Case]:
        return [case for case, run in self.runs.items() if run.status == status]


class Search:
    def __init__(
        self,
        lab: Lab,
        reviser: Reviser,
        start: str,
        cases: Sequence[Case],
        reserve: float,
    ) -> None:
        self.best = Version(start)
        self._lab = lab
        self._reviser = reviser
        self._reserve = reserve
        self._all_runs: list[Run] = []
        self._latest: dict[Case, Run | None] = dict.fromkeys(cases)
        """Each case's last run under a kept version. The one that has waited longest is first."""
        self._showings: Counter[Case] = Counter()

    def raise_accuracy(self) -> str:
        """Progress is a new high in the cases that passed when they last ran. Says why it ended."""
        most_passing = idle = 0
        while idle < PATIENCE:
            version = self.best
            self._collect(version)
            self._keep(version)
            most_passing = max(most_passing, len(self._passing()))
            failures = self._open_failures(version)
            if self._runs_left() < len(failures) or (not failures and self._waiting(version)):
                return OUT_OF_BUDGET
            if not failures:
                return _STALLED if version.cases("failed") else "Every training case passes."
            draft = self._ask(version, "accuracy", [*failures, *version.cases("passed")])
            # With no revision to try, nothing is learnt, and asking again is worth less.
            self._showings.update(failures if draft.after else failures * 3)
            if draft.after and self._mends(child := version.child(draft), failures):
                self._keep(child)
            idle = 0 if len(self._passing()) > most_passing else idle + 1
        return _STALLED

    def cut_cost(self) -> None:
        idle = 0
        while idle < COST_PATIENCE and any(r.usage or r.seconds for r in self.best.runs.values()):
            lacking = max(0, COST_CASES - len(self.best.runs))
            self._run(self.best, self._waiting(self.best)[:lacking])
            cases = self.best.cases("passed")[:COST_CASES]
            if not cases or self._runs_left() < len(cases):
                return
            if not (draft := self._ask(self.best, "cost", cases)).after:
                return
            idle += 1
            if self._saves(child := self.best.child(draft), cases):
                self.best, idle = child, 0

    def lost(self) -> list[Case]:
        """The cases that once passed, and fail on though the reviser was shown them."""
        once = {run.case for run in self._all_runs if run.status == "passed"}
        return [case for case in self.best.cases("failed") if case in once and self._showings[case]]

    def _mends(self, child: Version, failures: Sequence[Case]) -> bool:
        self._run(child, failures)
        if child.cases("passed"):
            self._collect(child)
        passing = self._passing()
        retried = [case for case in passing if case in child.runs]
        broke = sum(child.runs[case].status == "failed" for case in retried)
        fixed = sum(bool(self._latest[c]) and c not in passing for c in child.cases("passed"))
        # Every failure in hand was run again, but only a sample of the passes.
        weight = len(passing) / max(1, len(retried))
        plainly_worse = broke * weight - fixed >= CLEARLY * math.sqrt(fixed + broke * weight**2)
        before = [run for run in self._latest.values() if run]
        effect = measure(before, list(child.runs.values()))
        return self._settle(child, effect, keep=fixed > 0 and not plainly_worse)

    def _saves(self, child: Version, cases: Sequence[Case]) -> bool:
        self._run(child, cases)
        self._run(child, child.cases("failed"))  # One slip does not sink a saving; two do.
        effect = measure(list(self.best.runs.values()), list(child.runs.values()))
        cost, time = effect.cost or 0, effect.time or 0
        # These runs were not interleaved, so a rise in time is left for the confirmation to judge.
        cheaper = cost <= -LEAST_SAVING or (time <= -TOLERATED_RISE and cost <= TOLERATED_RISE)
        return self._settle(child, effect, cheaper and not effect.worse)

    def _settle(self, child: Version, effect: Effect, keep: bool) -> bool:
        draft = replace(child.steps[-1], effect=effect)
        self._lab.record(replace(draft, status="kept" if keep else "dropped"))
        return keep

    def _ask(self, version: Version, goal: Goal, cases: Iterable[Case]) -> Draft:
        """The reviser's last try. One that makes no revision is recorded here."""
        reviser, lab = self._reviser, self._lab
        others = [run for run in self._all_runs if version.runs.get(run.case) is not run]
        runs = [version.runs[case] for case in cases]
        evidence = gather(runs, others, lab.earlier(), reviser.evidence_tokens)
        tries = drafts(reviser.model, version.text, goal, evidence, reviser.guards, self._all_runs)
        for draft in tries:
            if not draft.after:
                lab.record(draft)
        return draft

    def _collect(self, version: Version) -> None:
        """Run more cases, until enough failures are in hand or there is no more to run."""
        while (wanted := FAILURES - len(self._open_failures(version))) > 0:
            if not self._run(version, self._waiting(version)[: max(wanted, SMALLEST_BATCH)]):
                return

    def _run(self, version: Version, cases: Sequence[Case]) -> bool:
        """As many of them as the budget allows. Says whether that was any."""
        affordable = cases[: max(0, self._runs_left())]
        runs = self._lab.run([(version.text, case) for case in affordable])
        version.runs.update(zip(affordable, runs, strict=True))
        self._all_runs += runs
        if runs and all(run.error for run in self._all_runs):
            raise RatchetError(f"Every run so far is invalid: {runs[0].error}")
        return bool(runs)

    def _runs_left(self) -> int:
        left = self._lab.runs_left()
        return left - math.ceil((left + len(self._all_runs)) * self._reserve)

    def _keep(self, version: Version) -> None:
        self.best = version
        for case, run in version.runs.items():
            if self._latest[case] is not run:
                del self._latest[case]
                self._latest[case] = run
                if run.status == "passed":
                    self._showings[case] = 0

    def _waiting(self, version: Version) -> list[Case]:
        unseen = (case for case in self._latest if case not in version.runs)
        return sorted(unseen, key=lambda case: not case.critical)

    def _open_failures(self, version: Version) -> list[Case]:
        return [case for case in version.cases("failed") if self._showings[case] < SHOWINGS]

    def _passing(self) -> set[Case]:
        return {case for case, run in self._latest.items() if run and run.status == "passed"}
