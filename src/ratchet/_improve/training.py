"""Runs versions on the training cases, within the search's share of the budget."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from ratchet._errors import RatchetError
from ratchet._improve.backend import Backend
from ratchet._results.records import Case, Run
from ratchet._revise.reviser import Draft
from ratchet._statistics.reshuffling import Flips

RESERVE = 1 / 3
"""The share of the budget that the search leaves for confirming."""


@dataclass(slots=True, eq=False)
class Candidate:
    text: str
    steps: Sequence[Draft] = ()
    """The revisions that lead here from the start."""
    origin: "Candidate | None" = None
    runs: dict[Case, Run] = field(default_factory=dict)

    @property
    def parent(self) -> "Candidate":
        """The start is its own."""
        return self.origin or self

    @property
    def proposer(self) -> str:
        return self.steps[-1].proposer

    def child(self, draft: Draft) -> "Candidate":
        return Candidate(draft.after or self.text, (*self.steps, draft), self)

    def ancestors(self) -> list["Candidate"]:
        return [self.origin, *self.origin.ancestors()] if self.origin else []

    def cases(self, status: str) -> list[Case]:
        return [case for case, run in self.runs.items() if run.status == status]

    def flipped(self, status: str, under: "Candidate | None" = None) -> list[Case]:
        """The cases that had this status under the parent, or another version, and now do not."""
        now = {*self.cases("passed" if status == "failed" else "failed")}
        return [case for case in (under or self.parent).cases(status) if case in now]

    def flips(self, status: str, among: Collection[Case] | None = None) -> Flips:
        cases = self.parent.cases(status) if among is None else among
        now = [self.runs[case].status for case in cases if case in self.runs]
        return Flips(sum(each not in (status, "invalid") for each in now), len(now))


class Training:
    def __init__(
        self, backend: Backend, cases: Sequence[Case], is_copied: Callable[[Run, str], bool]
    ) -> None:
        self.runs: list[Run] = []
        self.passes: Counter[Case] = Counter()
        self._backend = backend
        self._is_copied = is_copied
        self._latest: dict[Case, Run | None] = dict.fromkeys(cases)
        """The case that has waited longest for a run is first."""

    def run(self, version: Candidate, cases: Sequence[Case]) -> list[Run]:
        """As many of them as the budget allows."""
        affordable = cases[: max(0, self.runs_left())]
        runs = list(self._backend.run([(version.text, case) for case in affordable]))
        self.runs += runs
        self.passes.update(run.case for run in runs if run.status == "passed")
        for case, run in zip(affordable, runs, strict=True):
            del self._latest[case]
            self._latest[case] = version.runs[case] = run
        if runs and all(run.error for run in self.runs):
            raise RatchetError(f"Every run so far is invalid: {runs[0].error}")
        return runs

    def runs_left(self) -> int:
        left = self._backend.runs_left()
        return left - math.ceil((left + len(self.runs)) * RESERVE)

    def waiting(self, version: Candidate) -> list[Case]:
        """The cases that it has not run, the critical ones first. A copied case proves nothing."""
        unseen = (
            case
            for case, run in self._latest.items()
            if case not in version.runs and not (run and self._is_copied(run, version.text))
        )
        return sorted(unseen, key=lambda case: not case.critical)
