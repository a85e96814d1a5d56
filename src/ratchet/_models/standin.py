"""The stand-in: a rule-based player behind the model interface. It is not an LLM."""

import json
from collections.abc import Callable, Generator, Mapping, Sequence
from random import Random
from typing import Any, TypeAlias

from ratchet._errors import ModelError
from ratchet._models.interface import STANDIN, Message, Reply, Request, ToolCall, ToolResult, Usage

STANDIN_LABEL = "the stand-in, not an LLM"
"""Ends the label of a provider that runs on it."""

Call: TypeAlias = tuple[str, Mapping[str, Any]]
Script: TypeAlias = Generator[str | Sequence[Call], Request, None]
Player: TypeAlias = Callable[[Request, Random], Script]
"""Plays one conversation: yields a reply or tool calls, and is sent the next request."""


def estimate_tokens(characters: int) -> int:
    return -(-characters // 4)


class StandIn:
    """Gives a player the requests and a source of chance, and nothing else."""

    name = STANDIN

    def __init__(self, player: Player, seed: str = "0") -> None:
        self._player = player
        self._seed = seed
        self._script: Script | None = None

    def complete(self, request: Request) -> Reply:
        try:
            if self._script is None or len(request.messages) == 1:
                chance = Random(f"{self._seed} {request.instructions} {request.messages[0]}")
                self._script = self._player(request, chance)
                self._preamble = len(request.instructions) + len(repr(request.tools))
                turn = next(self._script)
            else:
                turn = self._script.send(request)
        except StopIteration:
            raise ModelError("The stand-in cannot read this request. Name a real model.") from None
        text, wanted = (turn, ()) if isinstance(turn, str) else ("", turn)
        calls = tuple(
            ToolCall(f"call_{len(request.messages)}_{index}", name, json.dumps(arguments))
            for index, (name, arguments) in enumerate(wanted)
        )
        usage = Usage(
            input=estimate_tokens(self._preamble + sum(map(_length, request.messages))),
            output=estimate_tokens(_length(Reply(text, calls))),
        )
        return Reply(text, calls, usage=usage)


def _length(message: Message) -> int:
    if isinstance(message, ToolResult):
        return len(message.content)
    calls = message.calls if isinstance(message, Reply) else ()
    return len(message.text) + sum(len(call.name) + len(call.arguments) for call in calls)
