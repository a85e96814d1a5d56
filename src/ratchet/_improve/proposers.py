"""What a proposer is, and which one the search asks next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from ratchet._models.interface import Model
from ratchet._results.records import Run
from ratchet._revise import earlier, history
from ratchet._revise.evidence import gather
from ratchet._revise.exploring import explore
from ratchet._revise.limits import Limits
from ratchet._revise.reviser import Draft, Goal, drafts

_DROPPED = 8
"""Revisions in a row that did not help, after which a proposer is asked no more."""
_EMPTY = 4
"""The same for turns on which it had no revision."""
_REFUSED = 2
"""The same for replies that the limits refused."""


@dataclass(frozen=True, slots=True)
class Observations:
    """All that a proposer may use. None of it comes from a held-out case."""

    text: str
    runs: Sequence[Run]
    """Of this text, one for each case."""
    other_runs: Sequence[Run]
    attempts: Sequence[history.Attempt]


class Proposer(Protocol):
    @property
    def name(self) -> str: ...

    def failures(self, runs: Sequence[Run]) -> int:
        """How many it needs beyond the search's usual few, going by the first runs."""

    def propose(self, seen: Observations) -> Iterable[Draft]:
        """Each try, as it ends. Only the last may hold a revision."""


@dataclass(frozen=True, slots=True)
class Edits:
    """Free-form edits, which suit a strong reviser."""

    model: Model
    limits: Limits
    evidence_tokens: int
    goal: Goal = "accuracy"
    name: str = "edits"
    explores: bool = False

    def failures(self, runs: Sequence[Run]) -> int:
        return 0

    def propose(self, seen: Observations) -> Iterable[Draft]:
        known = list(map(earlier.describe, seen.attempts))
        evidence = gather(seen.runs, seen.other_runs, known, self.evidence_tokens)
        every = [*seen.runs, *seen.other_runs]
        found = None
        if self.explores and self.goal == "accuracy":
            found = explore(self.model, seen.text, every, self.evidence_tokens)
        tries = drafts(self.model, seen.text, self.goal, evidence, self.limits, every, found)
        return islice(tries, _REFUSED)


class Schedule:
    """Gives the next turn to the proposer whose revisions were kept most often on this prompt."""

    def __init__(self, proposers: Sequence[Proposer], attempts: Sequence[history.Attempt]) -> None:
        self._proposers = proposers
        self._past = {
            proposer.name: [
                attempt.status == "kept"
                for attempt in attempts
                if attempt.proposer == proposer.name and attempt.status in _FATES
            ]
            for proposer in proposers
        }
        self._turns: dict[str, list[Sequence[str]]] = {proposer.name: [] for proposer in proposers}

    def next(self) -> Proposer | None:
        return max(filter(self.is_active, self._proposers), key=self._promise, default=None)

    def note(self, proposer: Proposer, statuses: Sequence[str]) -> None:
        """What became of each try of one turn."""
        self._turns[proposer.name].append(statuses)

    def is_active(self, proposer: Proposer) -> bool:
        turns = self._turns[proposer.name]
        return not (
            self.is_refused(proposer)
            or _ends_with([not {"kept", "dropped"} & {*turn} for turn in turns], _EMPTY)
            or _ends_with(["kept" not in turn for turn in turns], _DROPPED)
        )

    def is_refused(self, proposer: Proposer) -> bool:
        tries = [status for turn in self._turns[proposer.name] for status in turn]
        return _ends_with([status == "refused" for status in tries], _REFUSED)

    def _promise(self, proposer: Proposer) -> tuple[float, int]:
        """One that is untried counts as kept half of the time, and wins a tie."""
        kept = self._past[proposer.name] + ["kept" in turn for turn in self._turns[proposer.name]]
        return (sum(kept) + 0.5) / (len(kept) + 1), -len(kept)


_FATES = ("kept", "dropped", "refused")


def _ends_with(flags: Sequence[bool], count: int) -> bool:
    return len(flags) >= count and all(flags[-count:])
