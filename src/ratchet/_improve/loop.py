"""The whole of `improve`, with no I/O of its own.

Each choice follows from the runs and the replies alone. So the command resumes by starting again
from the top, with those that it has paid for replayed.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from ratchet._improve.backend import REFERENCE, Backend
from ratchet._improve.confirm import HIGHER, Aim, Confirmation, confirm
from ratchet._improve.cuts import Cuts
from ratchet._improve.examples import Examples, is_copied
from ratchet._improve.guarding import guard_proposers
from ratchet._improve.inputs import Inputs
from ratchet._improve.lessons import Lessons
from ratchet._improve.proposers import Edits, Proposer, Schedule
from ratchet._improve.saving import Saving
from ratchet._improve.search import OUT_OF_BUDGET, Search
from ratchet._improve.split import Split
from ratchet._improve.training import Candidate, Training
from ratchet._models.interface import Model
from ratchet._results.records import Case, Run
from ratchet._revise import placing
from ratchet._revise.limits import Limits
from ratchet._runner.budget import BudgetSpentError

_COST_PATIENCE = 2
_MATCHED_CASES = 30


@dataclass(frozen=True, slots=True)
class ProposerSettings:
    """What the loop may revise with."""

    reviser: Model | None
    limits: Limits
    evidence_tokens: int
    examples: bool = True
    explores: bool = False
    guards: bool = False
    """Guards on tool calls are proposed, in place of free-form edits."""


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


def improve(
    backend: Backend, settings: ProposerSettings, start: str, cases: Split, aim: Aim = HIGHER
) -> Ending:
    inputs, limits = Inputs(cases.train, start), replace(settings.limits, cases=cases.train)
    prose = cache(partial(placing.prose, suffix=limits.suffix))

    def copied(run: Run, text: str) -> bool:
        return is_copied(inputs.of_run(run), prose(text))

    edits = None
    proposers: list[Proposer] = []
    if settings.guards:
        proposers += guard_proposers(settings.reviser, limits)
    elif settings.reviser:
        tokens = settings.evidence_tokens
        proposers.append(
            edits := Edits(settings.reviser, limits, tokens, explores=settings.explores)
        )
    proposers += [Examples(inputs, limits, cases.holdout)] if settings.examples else []
    proposers += [Lessons(settings.reviser, inputs, limits)] if settings.reviser else []
    schedule = Schedule(proposers, backend.attempts())
    search = Search(backend, training := Training(backend, cases.train, copied), start)
    cheaper = edits and replace(edits, goal="cost")
    try:
        if aim.goal == "cost":
            saving = Saving(training, aim.margin, asked=True)
            search.cut_cost(Cuts(limits), saving, patience=math.inf)
            if cheaper:
                search.cut_cost(cheaper, saving, _COST_PATIENCE)
            is_spent = search.best.cases("passed") and not saving.cases(search.best)
            stopped = OUT_OF_BUDGET if is_spent else "No more was found to cut."
        else:
            stopped = search.raise_accuracy(schedule, _enough(training, aim))
            search.prune(partial(placing.undo, suffix=limits.suffix))
            if cheaper and aim == HIGHER and not schedule.is_refused(cheaper):
                search.cut_cost(cheaper, Saving(training, 0, asked=False), _COST_PATIENCE)
    except BudgetSpentError:
        stopped = OUT_OF_BUDGET
    finalist, short = search.best, stopped == OUT_OF_BUDGET
    if finalist.text == start and aim.goal != "match":
        return Ending(finalist, stopped, search.lost(), None, short)
    backend.say(f"Testing the best revision on {len(cases.holdout):,} held-out cases.")
    found = confirm(backend, start, finalist, cases, aim)
    short = short or found.invalid or backend.runs_left() < 2
    return Ending(
        finalist, stopped, search.lost(), found, short and found.finding.outcome != "pass"
    )


def _enough(training: Training, aim: Aim) -> Callable[[Candidate], bool]:
    """Whether a version passes about as many of some training cases as the column to match."""
    if aim.goal != "match":
        return lambda _: False
    reference = Candidate(REFERENCE)
    training.run(reference, training.waiting(reference)[:_MATCHED_CASES])
    needed = len(reference.cases("passed")) - aim.margin * len(reference.runs)

    def is_enough(version: Candidate) -> bool:
        training.run(
            version, [case for case in training.waiting(version) if case in reference.runs]
        )
        return len(reference.runs.keys() & {*version.cases("passed")}) >= needed

    return is_enough
