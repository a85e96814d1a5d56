"""The tool loop that every agent uses."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, TypeAlias

from ratchet._agent import schemas
from ratchet._agent.rules import refusal
from ratchet._agent.steps import ModelStep, Step, ToolStep, UserStep
from ratchet._agent.tools import Tool, ToolOutcome, attempt
from ratchet._errors import ModelError
from ratchet._models.interface import (
    Message,
    Model,
    Reply,
    Request,
    Schema,
    ToolCall,
    ToolResult,
    UserMessage,
)

StopReason: TypeAlias = Literal["answered", "step_limit", "cut_off", "refused", "unusable"]

_REPAIRS = 2
"""How often, in one turn, an empty or misshapen reply is sent back."""


@dataclass(frozen=True, slots=True)
class Answer:
    ending: StopReason
    value: Any = None
    """The reply where the ending is "answered": parsed if there is a schema, else text."""


@dataclass(slots=True)
class Episode:
    """One run in progress. It holds the steps, so they outlast a crash of the agent."""

    model: Model
    instructions: str
    rules: str = ""
    """The version's `## Rules` section, which the model is never sent."""
    steps: list[Step] = field(default_factory=list)
    _began: float | None = field(default=None, init=False)

    def clock(self) -> float:
        """Seconds since the first step."""
        now = time.perf_counter()
        if self._began is None:
            self._began = now
        return round(now - self._began, 6)

    def set_back(self, seconds: float) -> None:
        """Leave time that has passed off the clock."""
        if self._began is not None:
            self._began += seconds

    def since(self, start: float) -> float:
        return round(self.clock() - start, 6)


class Conversation:
    """Turns with a model that share one history and one limit on model steps."""

    def __init__(
        self,
        episode: Episode,
        tools: Sequence[Tool] = (),
        schema: Schema | None = None,
        max_steps: int = 30,
    ) -> None:
        self._episode = episode
        self._tools = {tool.spec.name: tool for tool in tools}
        self._specs = [tool.spec for tool in tools]
        self._schema = schema
        self._steps_left = max_steps
        self._messages: list[Message] = []

    def say(self, text: str) -> Answer:
        """Send a message, and answer the model's tool calls until it replies."""
        for _ in range(1 + _REPAIRS):
            if self._steps_left <= 0:
                return Answer("step_limit")
            self._add_user(text)
            while (reply := self._ask()).calls:
                for call in reply.calls:
                    self._answer(call, complete=reply.stop == "done")
                if self._steps_left == 0:
                    return Answer("step_limit")
            if reply.stop != "done":
                return Answer(reply.stop)
            try:
                return Answer("answered", self._read(reply.text))
            except ValueError as problem:
                shape = f" with JSON in this schema: {json.dumps(self._schema)}"
                text = f"That reply cannot be used: {problem}. Reply again"
                text += shape if self._schema else "."
        return Answer("unusable")

    def _add_user(self, text: str) -> None:
        self._episode.steps.append(UserStep(start=self._episode.clock(), text=text))
        self._messages.append(UserMessage(text))

    def _ask(self) -> Reply:
        episode = self._episode
        self._steps_left -= 1
        start = episode.clock()
        request = Request(episode.instructions, tuple(self._messages), self._specs, self._schema)
        try:
            reply = episode.model.complete(request)
        except ModelError as error:
            if error.paid:
                self._record(error.paid, start)
            raise
        self._record(reply, start)
        self._messages.append(reply)
        return reply

    def _record(self, reply: Reply, start: float) -> None:
        episode = self._episode
        episode.set_back(reply.bookkeeping_seconds)
        episode.steps.append(
            ModelStep(
                start=start,
                seconds=episode.since(start),
                text=reply.text,
                stop=reply.stop,
                usage=reply.usage,
                cost=reply.cost,
                cost_margin=reply.cost_margin,
            )
        )

    def _answer(self, call: ToolCall, complete: bool) -> None:
        start = self._episode.clock()
        arguments = call.parsed()
        guards = partial(refusal, self._episode.rules, steps=self._episode.steps)
        # The arguments in a cut-off reply may parse and still be only part of what was meant.
        outcome = (
            attempt(call.name, arguments, self._tools, guards)
            if complete
            else ToolOutcome(error="The reply did not finish, so this call was not run.")
        )
        self._episode.steps.append(
            ToolStep(
                start=start,
                seconds=self._episode.since(start),
                name=call.name,
                role=outcome.role,
                arguments=call.arguments if arguments is None else arguments,
                result=outcome.result,
                error=outcome.error,
            )
        )
        failed = outcome.error is not None
        content = {"error": outcome.error} if failed else outcome.result
        compact = json.dumps(content, separators=(",", ":"), ensure_ascii=False)
        self._messages.append(ToolResult(call.id, compact, failed))

    def _read(self, text: str) -> Any:
        if not text.strip():
            raise ValueError("it is empty")
        return schemas.parse(text, self._schema) if self._schema else text
