"""The whole of `improve`, with no I/O of its own.

Each choice follows from the runs and the replies alone. So the command resumes by starting again
from the top, with those that it has paid for replayed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from ratchet._improve.backend import Backend
from ratchet._improve.confirm import Confirmation, confirm
from ratchet._improve.examples import Examples, is_copied
from ratchet._improve.inputs import Inputs
from ratchet._improve.lessons import Lessons
from ratchet._improve.proposers import Edits, Proposer, Schedule
from ratchet._improve.search import OUT_OF_BUDGET, Search
from ratchet._improve.split import Split
from ratchet._improve.training import Candidate, Training
from ratchet._models.interface import Model
from ratchet._results.records import Case, Run
from ratchet._revise import placing
from ratchet._revise.guards import Guards
from ratchet._runner.budget import BudgetSpentError


@dataclass(frozen=True, slots=True)
class ProposerSettings:
    """What the loop may revise with."""

    reviser: Model | None
    guards: Guards
    evidence_tokens: int
    examples: bool = True


@dataclass(frozen=True, slots=True)
class Ending:
    finalist: Candidate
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


def improve(backend: Backend, settings: ProposerSettings, start: str, cases: Split) -> Ending:
    inputs, guards = Inputs(cases.train, start), replace(settings.guards, cases=cases.train)
    prose = cache(partial(placing.prose, suffix=guards.suffix))

    def copied(run: Run, text: str) -> bool:
        return is_copied(inputs.of_run(run), prose(text))

    edits = settings.reviser and Edits(settings.reviser, guards, settings.evidence_tokens)
    proposers: list[Proposer] = [edits] if edits else []
    proposers += [Examples(inputs, guards, cases.holdout)] if settings.examples else []
    proposers += [Lessons(settings.reviser, inputs, guards)] if settings.reviser else []
    schedule = Schedule(proposers, backend.attempts())
    search = Search(backend, Training(backend, cases.train, copied), start)
    try:
        stopped = search.raise_accuracy(schedule)
        search.prune(partial(placing.undo, suffix=guards.suffix))
        if edits and not schedule.is_refused(edits):
            search.cut_cost(replace(edits, goal="cost"))
    except BudgetSpentError:
        stopped = OUT_OF_BUDGET
    finalist, short = search.best, stopped == OUT_OF_BUDGET
    if finalist.text == start:
        return Ending(finalist, stopped, search.lost(), None, short)
    backend.say(f"Testing the finalist on {len(cases.holdout):,} held-out cases.")
    found = confirm(backend, start, finalist, cases)
    short = short or found.invalid or backend.runs_left() < 2
    return Ending(
        finalist, stopped, search.lost(), found, short and found.finding.outcome != "pass"
    )
