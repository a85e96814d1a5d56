"""All that the loop needs of the outside. The command gives it promptfoo; a benchmark, a script."""

from collections.abc import Sequence
from typing import Protocol

from ratchet._results.records import Case, Run
from ratchet._revise.history import Attempt
from ratchet._revise.reviser import Draft

REFERENCE = "\0"
"""In place of a text: the column that `--match` names, as it is."""


class Runs(Protocol):
    def run(self, jobs: Sequence[tuple[str, Case]]) -> Sequence[Run]:
        """One fresh run of each case under its text, in order. May raise BudgetSpentError."""

    def runs_left(self) -> int:
        """How many more runs the budget is expected to buy."""


class Backend(Runs, Protocol):
    def record(self, draft: Draft) -> None:
        """Take note of a proposal, once its fate is known."""

    def attempts(self) -> Sequence[Attempt]:
        """Those on record for this prompt, the oldest first."""

    def say(self, news: str) -> None:
        """Show progress."""
