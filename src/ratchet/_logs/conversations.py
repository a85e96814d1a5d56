"""Reads logged conversations, with what people said of them."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ratchet import _json
from ratchet._agent.messages import Message, is_conversation, read_steps, reply_of
from ratchet._agent.steps import ModelStep, Step, ToolStep, UserStep
from ratchet._cases.rows import first_of, read_rows
from ratchet._errors import InputError
from ratchet._files import digest
from ratchet._logs.opinions import Opinion

_MESSAGES = ("messages", "conversation", "conversations", "transcript", "history", "traj", "turns")
_ASKED = ("request", "input", "prompt", "question", "query", "message", "user")
_ANSWERED = ("response", "output", "reply", "answer", "completion", "assistant")
_THREADS = ("conversation_id", "session_id", "thread_id", "chat_id", "trace_id", "id")
_TASKS = ("task", "task_id", "case", "case_id")
_SHAPES = "Give `messages`, or `input` and `output`, or rows with a `role`, `content` and an id."


@dataclass(frozen=True, slots=True)
class Logged:
    steps: Sequence[Step]
    turn: slice
    """The one that is worth a case: the last in which a tool was called, or else the last."""
    opinion: Opinion
    task: str = ""
    """Where the log says which conversations are tries at the same thing."""
    instructions: str = ""

    @property
    def case(self) -> str:
        """Without a task, conversations that ask in the same words count as one case."""
        return self.task or digest(" ".join(self.topic.casefold().split()))[:8]

    @property
    def message(self) -> str:
        return str(getattr(self.steps[self.turn.start], "text", ""))

    @property
    def topic(self) -> str:
        """What near-duplicates share: how the conversation opens, and what this turn asks."""
        opening = next(str(step.text) for step in self.steps if isinstance(step, UserStep))
        return f"{opening} {self.message}"

    @property
    def tools(self) -> list[str]:
        calls = (step for step in self.steps[self.turn] if isinstance(step, ToolStep))
        return list(dict.fromkeys(call.name for call in calls if not call.error))

    @property
    def reply(self) -> str:
        return reply_of(self.steps[self.turn])

    def history(self) -> list[dict[str, Any]]:
        """What came before the turn, as Chat Completions messages."""
        messages: list[dict[str, Any]] = []
        spoken: dict[str, Any] = {}
        for number, step in enumerate(self.steps[: self.turn.start]):
            if not isinstance(step, ToolStep):
                role = "assistant" if isinstance(step, ModelStep) else "user"
                messages.append(spoken := {"role": role, "content": step.text})
                continue
            if spoken.get("role") != "assistant":
                messages.append(spoken := {"role": "assistant", "content": ""})
            call = {"name": step.name, "arguments": json.dumps(step.arguments)}
            calls = spoken.setdefault("tool_calls", [])
            calls.append({"id": f"call_{number}", "type": "function", "function": call})
            said = step.error or step.result or ""
            messages.append({"role": "tool", "tool_call_id": f"call_{number}", "content": said})
        return messages


Unread = Callable[[], Logged | None]
"""Reads one conversation. None is one in which no user was answered."""


def read_log(path: Path) -> Iterator[Unread]:
    threads: dict[object, list[Mapping[str, Any]]] = {}
    for place, row in read_rows(path):
        row = {"messages": row} if isinstance(row, list) else row
        if not isinstance(row, dict):
            raise InputError(f"{place} is not a conversation. {_SHAPES}")
        if "role" in row and (thread := first_of(row, _THREADS)) is not None:
            threads.setdefault(str(thread), []).append({"content": row.get("text"), **row})
        elif (messages := _messages(row)) is not None:
            yield partial(_conversation, place, messages, row)
        else:
            raise InputError(f"{place} is not a conversation. {_SHAPES}")
    for name, rows in threads.items():
        said = {key: value for row in rows for key, value in row.items()}
        yield partial(_conversation, f"{path}, conversation {name}", rows, said)


def _messages(row: Mapping[str, Any]) -> list[Message] | None:
    asked, answered = (_decoded(first_of(row, n)) for n in (_MESSAGES + _ASKED, _ANSWERED))
    if asked is None and answered is None:
        return None
    if isinstance(asked, dict):
        asked = first_of(asked, _MESSAGES + _ASKED) or json.dumps(asked)
    messages = asked if isinstance(asked, list) else [{"role": "user", "content": asked}]
    if is_conversation(answered) or is_conversation([answered]):
        return [*messages, *(answered if isinstance(answered, list) else [answered])]
    text = answered if isinstance(answered, str) else json.dumps(answered)
    return messages if answered is None else [*messages, {"role": "assistant", "content": text}]


def _conversation(place: str, messages: Sequence[Message], row: Mapping[str, Any]) -> Logged | None:
    try:
        steps = read_steps(messages)
    except (AttributeError, LookupError, TypeError):
        raise InputError(f"{place} has a message in a shape that Ratchet cannot read.") from None
    starts = [place for place, step in enumerate(steps) if isinstance(step, UserStep)]
    turns = [
        slice(a, b) for a, b in zip(starts, [*starts[1:], len(steps)], strict=False) if b > a + 1
    ]
    acting = [turn for turn in turns if any(isinstance(step, ToolStep) for step in steps[turn])]
    if not turns:
        return None
    task = "" if (named := first_of(row, _TASKS)) is None else f"task {named}"
    system = (m.get("content") for m in messages if m.get("role") in ("system", "developer"))
    return Logged(steps, (acting or turns)[-1], Opinion.of(row), task, str(next(system, "")))


def _decoded(cell: Any) -> Any:
    """A cell of a table may hold messages as JSON."""
    with suppress(ValueError):
        if isinstance(cell, str) and cell.startswith(("[{", "[\n", "[ ", "{")):
            return _json.parse(cell)
    return cell
