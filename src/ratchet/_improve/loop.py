"""The whole of `improve`, with no I/O of its own.

Each choice follows from the runs and the replies alone. So the command resumes by starting again
from the top, with those that it has paid for replayed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ratchet._improve.confirm import Confirmation, confirm
from ratchet._improve.lab import Lab
from ratchet._improve.search import OUT_OF_BUDGET, Reviser, Search, Version
from ratchet._improve.split import Split
from ratchet._results.records import Case
from ratchet._runner.budget import BudgetSpentError

RESERVE = 1 / 3
"""The share of the budget that the search leaves for confirming."""


@dataclass(frozen=True, slots=True)
class Ending:
    finalist: Version
    stopped: str
    """Why the search ended."""
    lost: Sequence[Case]
    """Training cases that the finalist may have broken."""
    confirmation: Confirmation | None
    """None where no revision did better in training."""
    cut_short: bool
    """Whether a larger budget, or a retry of an invalid run, might yet bring a version."""

    @property
    def confirmed(self) -> bool:
        return self.confirmation is not None and self.confirmation.finding.outcome == "pass"


def improve(lab: Lab, reviser: Reviser, start: str, cases: Split) -> Ending:
    search = Search(lab, reviser, start, cases.train, RESERVE)
    try:
        stopped = search.raise_accuracy()
        search.cut_cost()
    except BudgetSpentError:
        stopped = OUT_OF_BUDGET
    finalist, short = search.best, stopped == OUT_OF_BUDGET
    if finalist.text == start:
        return Ending(finalist, stopped, search.lost(), None, short)
    lab.say(f"Testing the finalist on {len(cases.holdout):,} held-out cases.")
    found = confirm(lab, start, finalist, cases)
    short = short or found.invalid or lab.runs_left() < 2
    return Ending(
        finalist, stopped, search.lost(), found, short and found.finding.outcome != "pass"
    )
