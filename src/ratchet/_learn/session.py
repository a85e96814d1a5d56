"""The record of one learning session: every conversation, and every decision of the loop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ratchet._agent.loop import Episode
from ratchet._learn import standin
from ratchet._models.interface import Model
from ratchet._models.standin import Player, StandIn

Purpose: TypeAlias = Literal["act", "probe", "reflect"]
Kind: TypeAlias = Literal[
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
    kind: Kind
    detail: str


@dataclass(frozen=True, slots=True)
class Talk:
    number: int
    """The episode that it belongs to."""
    purpose: Purpose
    episode: Episode


@dataclass(slots=True)
class Session:
    model: Model | Player
    """A model, or the agent's stand-in."""
    seed: int
    progress: Callable[[Event], None]
    number: int = 0
    """The episode in progress, from 1."""
    talks: list[Talk] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    def episode(self, purpose: Purpose, instructions: str, rules: str = "") -> Episode:
        model = self.model
        if callable(model):
            player = standin.player if purpose == "reflect" else model
            model = StandIn(player, f"{self.seed} {self.number}")
        self.talks.append(Talk(self.number, purpose, Episode(model, instructions, rules)))
        return self.talks[-1].episode

    def note(self, kind: Kind, detail: str) -> None:
        self.events.append(Event(self.number, kind, detail))
        self.progress(self.events[-1])
