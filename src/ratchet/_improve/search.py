"""Looks for a better text on the training cases. It claims nothing: `confirm` does that."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from ratchet._files import digest
from ratchet._improve.backend import Backend
from ratchet._improve.proposers import Observations, Proposer, Schedule
from ratchet._improve.saving import Saving
from ratchet._improve.screening import PASSES, Screening
from ratchet._improve.training import Candidate, Training
from ratchet._results.records import Case
from ratchet._revise.effect import measure
from ratchet._revise.proposal import Edit
from ratchet._terminal import plural

Screen: TypeAlias = Callable[[Candidate, Sequence[Case]], bool]
"""Whether to keep a revision, given the cases that it was made from."""

FAILURES = 4
"""In hand before each revision. There are more if its proposer asks, or after misses."""
SHOWINGS = 6
"""If a case still fails after so many revisions, proposers are no longer shown it."""
PATIENCE = 8
"""Revisions in a row that are dropped, after which the search ends."""
SECOND_LOOK = 40
"""Failures in hand, before dropped revisions get another chance."""
FEWEST = 30
"""Cases, on which a shorter version must do as well."""

OUT_OF_BUDGET = "The search spent its share of the budget."
_STALLED = "Progress stopped."
_REPEATED = "The same revision was tried before."
_BATCH = 2, 12
"""The fewest and the most cases that run at once, to find failures."""


class Search:
    def __init__(self, backend: Backend, training: Training, start: str) -> None:
        self.best = Candidate(start)
        self._backend = backend
        self._training = training
        self._screening = Screening(training)
        self._showings: Counter[Case] = Counter()
        self._tried = {a.result_sha256 for a in backend.attempts() if a.status == "dropped"}
        self._tried.add(digest(start))

    def raise_accuracy(self, schedule: Schedule, is_enough: Callable[[Candidate], bool]) -> str:
        """Says why it ended."""
        idle = 0
        while not is_enough(self.best):
            self._collect(FAILURES * (1 + min(idle, 3) * self._screening.is_wary))
            if proposer := schedule.next():
                self._collect(proposer.failures(list(self.best.runs.values())))
            if not self._screening.holds_up(self.best):
                self.best = self.best.parent
                self._backend.say("Went back, as later runs show that a revision did not help.")
                continue
            failures = self._open_failures()
            needed = min(len(failures), FAILURES) + PASSES + self._for_pruning()
            if self._training.runs_left() < needed:
                return OUT_OF_BUDGET
            if not (failures and proposer and idle < PATIENCE):
                if self._goes_on_after_all():
                    continue
                return _STALLED if self.best.cases("failed") else "Every training case passes."
            shown = failures + self.best.cases("passed")
            fates = self._turn(proposer, shown, self._screening.gains)
            schedule.note(proposer, fates)
            if {"kept", "dropped"} & {*fates}:
                self._showings.update(failures)
            elif {"unchanged", "insufficient_evidence"} & {*fates}:
                self._showings.update(failures * (SHOWINGS // 2))  # It has nothing to say of them.
            idle = 0 if "kept" in fates else idle + ("dropped" in fates)
        return "The training cases are within the margin."

    def cut_cost(self, proposer: Proposer, saving: Saving, patience: float) -> None:
        """Until so many revisions in a row are dropped, or the proposer has no more."""
        idle = 0
        while idle < patience and (cases := saving.cases(self.best)):
            fates = self._turn(proposer, cases, saving.saves)
            if not {"kept", "dropped"} & {*fates}:
                return
            idle = 0 if "kept" in fates else idle + 1

    def prune(self, undo: Callable[[str, Edit], str]) -> None:
        """Take out of the best version the edits that it does as well without."""
        for edits in self._edits_to_prune():
            text = self.best.text
            for edit in reversed(edits):
                text = undo(text, edit)
            left = (
                replace(s, edits=[e for e in s.edits if e not in edits]) for s in self.best.steps
            )
            shorter = Candidate(text, [step for step in left if step.edits], self.best)
            if self._is_new(text) and self._does_as_well(shorter, edits):
                self._backend.say(f"Took out {plural(len(edits), 'edit')} that added nothing.")
                self.best = shorter

    def lost(self) -> list[Case]:
        """The training cases that passed under a kept version, and fail under the best one."""
        once = {case for version in self.best.ancestors() for case in version.cases("passed")}
        return [case for case in self.best.cases("failed") if case in once]

    def _turn(self, proposer: Proposer, cases: Sequence[Case], helps: Screen) -> list[str]:
        """Ask for one revision of the best version, and try it. Gives the fate of each try."""
        parent = self.best
        runs = [parent.runs[case] for case in cases]
        others = [run for run in self._training.runs if parent.runs.get(run.case) is not run]
        fates: list[str] = []
        seen = Observations(parent.text, runs, others, self._backend.attempts())
        for draft in proposer.propose(seen):
            if draft.after and not self._is_new(draft.after):
                draft = replace(draft, after=None, status="refused", rationale=_REPEATED)
            if draft.after:
                aimed_at = draft.edits[0].cases if draft.guard else ()
                first = sorted(cases, key=lambda case: case.id not in aimed_at)
                keep = helps(child := parent.child(draft), first)
                effect = measure(list(parent.runs.values()), list(child.runs.values()))
                draft = replace(draft, status="kept" if keep else "dropped", effect=effect)
                if objection := draft.objection(list(child.runs.values())):
                    self._screening.forget(child)
                    draft = replace(draft, status="refused", rationale=objection)
                elif keep:
                    self.best = child
                    for case in child.cases("passed"):
                        del self._showings[case]
            self._backend.record(draft)
            fates.append(draft.status)
        return fates

    def _goes_on_after_all(self) -> bool:
        """Runs that are left over go to the revisions that reshuffling may have hidden."""
        if not self._screening.is_wary:
            return False
        self._collect(SECOND_LOOK)
        found = self._screening.second_look(self.best)
        self.best = found or self.best
        return found is not None

    def _for_pruning(self) -> int:
        """Runs to keep back. Where revisions reshuffle cases, some are kept by luck."""
        lucky = self._screening.reshuffles and not self._screening.repeats_differ
        return 2 * FEWEST if lucky and len(self.best.steps) > 1 else 0

    def _edits_to_prune(self) -> Iterator[Sequence[Edit]]:
        """Those whose cases all still fail, and then each revision that later ones may cover."""
        failing = {case.id for case in self.best.cases("failed")}
        steps = [step for step in self.best.steps if not step.guard]
        if idle := [e for step in steps for e in step.edits if e.cases and failing >= {*e.cases}]:
            yield idle
        yield from (step.edits for step in self.best.steps[:-1] if not step.guard)

    def _does_as_well(self, shorter: Candidate, edits: Sequence[Edit]) -> bool:
        """The cases that the edits were made for go first, as they would be the first to break."""
        lacking = self._training.waiting(self.best)[: max(0, FEWEST - len(self.best.runs))]
        needed = len(self.best.runs) + 2 * len(lacking)
        if self._screening.repeats_differ or self._training.runs_left() < needed:
            return False
        self._training.run(self.best, lacking)
        ids, runs = {case for edit in edits for case in edit.cases}, self.best.runs
        cases = sorted(runs, key=lambda case: (case.id not in ids, runs[case].status != "passed"))
        for done in range(0, len(cases), FAILURES):
            self._training.run(shorter, cases[done : done + FAILURES])
            if _net(shorter) < -2:
                return False
        return _net(shorter) >= 0

    def _collect(self, failures: int) -> None:
        """Run the best version until it has so many failures, on at most half of the budget."""
        training, floor = self._training, self._training.runs_left() // 2
        while (lacking := failures - len(self._open_failures())) > 0:
            batch = training.waiting(self.best)[: min(max(lacking, _BATCH[0]), _BATCH[1])]
            spent = lacking < failures and training.runs_left() <= floor
            if spent or not training.run(self.best, batch):
                return

    def _open_failures(self) -> list[Case]:
        """The one that was shown least comes first."""
        failures = (case for case in self.best.cases("failed") if self._showings[case] < SHOWINGS)
        return sorted(failures, key=self._showings.__getitem__)

    def _is_new(self, text: str) -> bool:
        new = digest(text) not in self._tried
        self._tried.add(digest(text))
        return new


def _net(version: Candidate) -> int:
    return version.flips("failed").flipped - version.flips("passed").flipped
