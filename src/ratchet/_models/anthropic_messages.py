"""Anthropic's Messages API."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import anthropic

from ratchet._errors import InputError, ModelUnavailableError
from ratchet._models.faults import explained, http_client, one_line, raise_for_error_body, received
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
)
from ratchet._models.prices import price

_CACHE = {"type": "ephemeral"}
_STOPS: dict[str | None, Stop] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "pause_turn": "cut_off",
    "refusal": "refused",
    "schema_enforcement_failed": "cut_off",
}


class AnthropicMessages:
    def __init__(self, model: str, settings: Settings) -> None:
        self.name = f"anthropic:messages:{model}"
        if settings.effort in ("none", "minimal"):
            raise InputError(f"Anthropic has no effort {settings.effort!r}. Use low or more.")
        self._model = model
        self._settings = settings
        self._client = anthropic.Anthropic(
            timeout=settings.timeout,
            max_retries=settings.retries,
            http_client=http_client(anthropic),
        )
        if not (self._client.api_key or self._client.auth_token or self._client.credentials):
            raise InputError(
                "ANTHROPIC_API_KEY is not set. Set it, to any text for a keyless server."
            )

    def complete(self, request: Request) -> Reply:
        body = self._body(request)
        try:
            with explained(anthropic, self.name):
                return received(self._read(self._client.messages.create(**body)))
        except (anthropic.CredentialsError, anthropic.WorkloadIdentityError) as error:
            cause = one_line(str(error))
            raise ModelUnavailableError(f"{self.name} has no API key: {cause}.", 401) from None

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._model,
            "messages": _turns(request.messages),
            "max_tokens": self._settings.max_tokens,
        }
        if request.instructions.strip():
            # Every case shares this prefix: the tools and the instructions.
            body["system"] = [
                {"type": "text", "text": request.instructions, "cache_control": _CACHE}
            ]
        if request.tools:
            body["tools"] = [
                {"name": t.name, "description": t.description, "input_schema": t.parameters}
                for t in request.tools
            ]
            # A write costs extra, so cache the conversation only where a next step is likely.
            body["cache_control"] = _CACHE
        output: dict[str, Any] = {}
        if request.schema:
            # The API refuses bounds and patterns, so they move into the descriptions.
            accepted = anthropic.transform_schema(dict(request.schema))
            output["format"] = {"type": "json_schema", "schema": accepted}
        if self._settings.effort:
            output["effort"] = self._settings.effort
        return body | {"output_config": output} if output else body

    def _read(self, response: anthropic.types.Message) -> Reply:
        raise_for_error_body(self.name, response)
        usage = None
        if used := response.usage:
            usage = Usage(
                used.input_tokens,
                used.cache_read_input_tokens or 0,
                used.cache_creation_input_tokens or 0,
                used.output_tokens,
            )
        return Reply(
            text="".join(block.text or "" for block in response.content if block.type == "text"),
            calls=tuple(
                ToolCall(
                    block.id, block.name, "" if block.input is None else json.dumps(block.input)
                )
                for block in response.content
                if block.type == "tool_use"
            ),
            stop=_STOPS.get(response.stop_reason, "done"),
            usage=usage,
            cost=price("anthropic", self._model, usage),
            native=[block.to_dict(exclude_none=True, warnings=False) for block in response.content],
        )


def _turns(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """Roles must alternate, and the results of parallel calls must share one turn."""
    blocks = [
        ("assistant" if isinstance(message, Reply) else "user", block)
        for message in messages
        for block in _blocks(message)
    ]
    return [
        {"role": role, "content": [block for _, block in turn]}
        for role, turn in groupby(blocks, key=lambda pair: pair[0])
    ]


def _blocks(message: Message) -> list[dict[str, Any]]:
    match message:
        case UserMessage(text):
            return [{"type": "text", "text": text}]
        case ToolResult(call_id, content, is_error):
            result = {"tool_use_id": call_id, "content": content, "is_error": is_error}
            return [{"type": "tool_result", **result}]
        case Reply() if not (message.calls or message.text.strip()):
            return []
        case Reply():
            # The API refuses blank text, and tool input that is not an object.
            inputs = (call.parsed() or {} for call in message.calls)
            return [
                block | {"input": next(inputs)} if block["type"] == "tool_use" else block
                for block in message.native
                if block["type"] != "text" or block.get("text", "").strip()
            ]
