"""Runs versions on the training cases, within the search's share of the budget."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ratchet._errors import RatchetError
from ratchet._improve.backend import Backend
from ratchet._results.records import Case, Run
from ratchet._revise.reviser import Draft

RESERVE = 1 / 3
"""The share of the budget that the search leaves for confirming."""


@dataclass(slots=True, eq=False)
class Candidate:
    text: str
    steps: Sequence[Draft] = ()
    """The revisions that lead here from the start."""
    runs: dict[Case, Run] = field(default_factory=dict)

    def child(self, draft: Draft) -> "Candidate":
        return Candidate(draft.after or self.text, (*self.steps, draft))

    def cases(self, status: str) -> list[Case]:
        return [case for case, run in self.runs.items() if run.status == status]


class Training:
    def __init__(
        self, backend: Backend, cases: Sequence[Case], is_copied: Callable[[Run, str], bool]
    ) -> None:
        self.runs: list[Run] = []
        self._backend = backend
        self._is_copied = is_copied
        self._latest: dict[Case, Run | None] = dict.fromkeys(cases)
        """The case that has waited longest for a run is first."""

    def run(self, version: Candidate, cases: Sequence[Case]) -> list[Run]:
        """As many of them as the budget allows."""
        affordable = cases[: max(0, self.runs_left())]
        runs = list(self._backend.run([(version.text, case) for case in affordable]))
        self.runs += runs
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
