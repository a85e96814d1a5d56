"""One learning session: what it works on, and its record of every conversation and decision."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ratchet._agent.loop import Episode
from ratchet._learn.course import Course
from ratchet._models.interface import Model
from ratchet._models.standin import Player, StandIn
from ratchet._revise import standin
from ratchet._runner.budget import BudgetSpentError

Purpose: TypeAlias = Literal["act", "probe", "reflect", "confirm"]
EventKind: TypeAlias = Literal[
    "played",
    "stored",
    "structure",
    "self-critique",
    "validation",
    "restated",
    "saturation",
    "contradiction",
    "consolidation",
    "decay",
    "plateau",
    "promoted",
    "refused",
    "retired",
    "resumed",
]


@dataclass(frozen=True, slots=True)
class Event:
    episode: int
    kind: EventKind
    detail: str


@dataclass(frozen=True, slots=True)
class Talk:
    number: int
    """The episode that it belongs to."""
    purpose: Purpose
    episode: Episode


@dataclass(slots=True)
class Session:
    course: Course
    instructions: str
    """Without lessons or rules."""
    model: Model | Player
    """A model, or the agent's stand-in."""
    seed: int
    progress: Callable[[Event], None]
    runs_left: int = sys.maxsize
    """Of the agent, for any purpose."""
    number: int = 0
    """The episode in progress, from 1."""
    talks: list[Talk] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    def episode(self, purpose: Purpose, instructions: str, rules: str = "") -> Episode:
        if purpose != "reflect":
            if not self.runs_left:
                raise BudgetSpentError("The budget of runs is spent. Raise --max-runs.")
            self.runs_left -= 1
        model = self.model
        if callable(model):
            player = standin.player if purpose == "reflect" else model
            model = StandIn(player, f"{self.seed} {self.number}")
        self.talks.append(Talk(self.number, purpose, Episode(model, instructions, rules)))
        return self.talks[-1].episode

    def note(self, kind: EventKind, detail: str) -> None:
        self.events.append(Event(self.number, kind, detail))
        self.progress(self.events[-1])
