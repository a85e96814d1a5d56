"""OpenAI's Agents API, in beta. The session runs on OpenAI's side, and its tools run here."""

import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any

import openai
from openai.types.beta import AgentSession, TokenUsage
from openai.types.beta.agents.sessions import Turn

from ratchet._errors import ModelError, ModelUnavailableError
from ratchet._models import openai_common as common
from ratchet._models.faults import explained, one_line, raise_for_error_body, received
from ratchet._models.interface import (
    Message,
    Reply,
    Request,
    Settings,
    Stop,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
    total_usage,
)
from ratchet._models.prices import price_range

POLL_SECONDS = 0.2
USAGE_SECONDS = 15
"""How long a finished turn's usage may lag behind it."""

_STOPS: dict[str, Stop] = {
    "max_output_tokens": "cut_off",
    "context_length_exceeded": "cut_off",
    **dict.fromkeys(common.REFUSALS, "refused"),
}
_DENIALS = {"authentication_error": 401, "resource_not_found": 404}


@dataclass(frozen=True, slots=True)
class _Progress:
    """How far a session has been read. It travels with each reply."""

    session: str
    turn: str = ""
    """The turn that asked for the calls in hand, or else the last that ended."""
    calls: frozenset[str] = frozenset()
    before_turn: Usage = Usage()  # noqa: RUF009
    reported: Usage = Usage()  # noqa: RUF009


class OpenAIAgents:
    def __init__(self, model: str, settings: Settings) -> None:
        self.name = f"openai:agents-api:{model}"
        self._model = model
        self._settings = settings
        self._sessions = common.client(settings).beta.agents.sessions

    def complete(self, request: Request) -> Reply:
        news = [*takewhile(lambda m: not isinstance(m, Reply), reversed(request.messages))][::-1]
        earlier = request.messages[: -len(news)]
        with explained(openai, self.name):
            if earlier and isinstance(earlier[-1], Reply):
                progress: _Progress = earlier[-1].native
                events = [_event(message, progress.turn) for message in news]
                self._send(progress.session, events)
            else:
                progress = _Progress(self._start(request).id)
            try:
                return received(self._next_reply(progress, isinstance(news[-1], ToolResult)))
            except ModelError as error:
                with suppress(openai.APIError):
                    used = _usage(self._sessions.retrieve(progress.session).usage)
                    error.paid = used and self._priced(Reply(), progress, used)
                raise

    def _start(self, request: Request) -> AgentSession:
        agent: Any = {
            "model": self._model,
            "instructions": request.instructions,
            "tools": [{"type": "function", **common.function(tool)} for tool in request.tools],
        }
        if request.schema:
            agent["text"] = {"format": {"type": "json_schema", "schema": request.schema}}
        if self._settings.effort:
            agent["reasoning"] = {"effort": self._settings.effort}
        said = "\n".join(m.text for m in request.messages if isinstance(m, UserMessage))
        start: Any = partial(
            self._sessions.create, agent=agent, environment={"type": "none"}, input=said
        )
        try:
            session: AgentSession = start(expires_after={"anchor": "last_active_at", "minutes": 60})
        except openai.APIStatusError as error:
            if "expir" not in str(error.body):  # Not every account has sessions that expire.
                raise
            session = start()
        return session

    def _send(self, session: str, events: list[Any]) -> None:
        self._sessions.events.create(session, events=events, idempotency_key=str(uuid.uuid4()))

    def _next_reply(self, progress: _Progress, same_turn: bool) -> Reply:
        # Input is accepted before it is acted on, so a poll may still show the state before it.
        for _ in _polls(self._settings.timeout):
            session = self._sessions.retrieve(progress.session)
            actions = [a for a in session.required_actions or () if a.type == "function_call"]
            if fresh := [action for action in actions if action.call_id not in progress.calls]:
                calls = tuple(
                    ToolCall(a.call_id, a.name, common.read_arguments(a.arguments)) for a in fresh
                )
                asked = progress.calls | {call.id for call in calls}
                progress = replace(progress, turn=fresh[0].turn_id, calls=asked)
                so_far = _usage(session.usage) or progress.reported
                return self._priced(Reply(calls=calls), progress, so_far)
            if session.status in ("idle", "failed"):
                turns = self._sessions.turns.list(session.id, order="desc", limit=1).data
                ended = turns and turns[0].status in ("completed", "failed", "cancelled")
                if ended and (same_turn or turns[0].id != progress.turn):
                    return self._answer(turns[0], progress)
            if session.status in ("failed", "expired", "budget_reached"):
                raise_for_error_body(self.name, session)
                raise ModelError(f"{self.name}: the session ended as {session.status}.")
        with suppress(openai.APIError):
            self._send(progress.session, [{"type": "agent.session.input.cancel"}])
        raise ModelError(f"{self.name} timed out. RATCHET_TIMEOUT sets the limit.")

    def _answer(self, turn: Turn, progress: _Progress) -> Reply:
        code = turn.error.code if turn.error else turn.status
        if code != "completed" and code not in _STOPS:
            message = f"{self.name}: the turn ended with {code}: {one_line(turn.error)}."
            if code in _DENIALS:
                raise ModelUnavailableError(message, _DENIALS[code])
            if code != "invalid_request":  # That one may be the agent's doing.
                raise_for_error_body(self.name, turn)
            raise ModelError(message)
        items = self._sessions.items.list(turn.session_id, order="desc")
        messages = (i for i in items if i.type == "message" and i.turn_id == turn.id)
        final = next(
            (m for m in messages if m.role == "assistant" and m.phase != "commentary"), None
        )
        answered = time.monotonic()
        for _ in _polls(USAGE_SECONDS):
            if turn.usage:
                break
            turn = self._sessions.turns.retrieve(turn.id, session_id=turn.session_id)
        text, waited = final.output_text if final else "", time.monotonic() - answered
        so_far = total_usage([progress.before_turn, _usage(turn.usage)])
        progress = replace(progress, turn=turn.id, before_turn=so_far or progress.reported)
        reply = Reply(text, stop=_STOPS.get(code, "done"), bookkeeping_seconds=waited)
        return self._priced(reply, progress, so_far)

    def _priced(self, reply: Reply, progress: _Progress, so_far: Usage | None) -> Reply:
        """The session reports running totals, and a reply carries what was added to them."""
        if so_far is None:
            return replace(reply, native=progress)
        # Usage is best effort there, and a later total may be below an earlier one.
        so_far = Usage(*map(max, astuple(so_far), astuple(progress.reported)))
        added = Usage(
            *(a - b for a, b in zip(astuple(so_far), astuple(progress.reported), strict=True))
        )
        reply = replace(reply, usage=added, native=replace(progress, reported=so_far))
        now, before = (price_range("openai", self._model, u) for u in (so_far, progress.reported))
        if now is None or before is None:
            return reply
        low, high = now[0] - before[0], now[1] - before[1]
        return replace(reply, cost=low, cost_margin=high - low)


def _polls(seconds: float) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        yield
        time.sleep(POLL_SECONDS)


def _usage(used: TokenUsage | None) -> Usage | None:
    if used is None:
        return None
    return common.read_usage(used.input_tokens, used.input_tokens_details, used.output_tokens)


def _event(message: Message, turn: str) -> dict[str, Any]:
    if isinstance(message, ToolResult):
        outcome = {"error" if message.is_error else "output": message.content}
        call = {"turn_id": turn, "call_id": message.call_id, "success": not message.is_error}
        return {"type": "agent.session.input.tool_result", **call, **outcome}
    content = [{"type": "input_text", "text": message.text}]
    return {"type": "agent.session.input.message", "input": [{"role": "user", "content": content}]}
