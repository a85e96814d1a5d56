"""OpenAI's Chat Completions API, and the servers that speak it."""

import os
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from ratchet._errors import ModelError
from ratchet._models import openai_common as common
from ratchet._models.faults import explained, raise_for_error_body, received
from ratchet._models.interface import (
    Message,
    Reply,
    Request,
    Settings,
    Stop,
    ToolCall,
    ToolResult,
    UserMessage,
)
from ratchet._models.prices import price

_OPENAI = ("api.openai.com", ".azure.com")
_THOUGHTS = ("extra_content", "reasoning_content", "reasoning_details", "reasoning")
"""Gemini and DeepSeek refuse to go on with a tool loop unless these come back."""
_STOPS: dict[str, Stop] = {
    "length": "cut_off",
    "model_length": "cut_off",
    "content_filter": "refused",
}
_BROKEN_OFF = ("error", "abort", "aborted", "insufficient_system_resource")
"""How compatible servers end a reply that they could not finish."""


class OpenAIChat:
    _vendor = "openai"

    def __init__(self, model: str, settings: Settings) -> None:
        self.name = f"{self._vendor}:chat:{model}"
        self._model = model
        self._settings = settings
        self._client = self._connect()

    def complete(self, request: Request) -> Reply:
        body = self._body(request)
        with explained(openai, self.name):
            return received(self._read(self._client.chat.completions.create(**body)))

    def _connect(self) -> openai.OpenAI:
        return common.client(self._settings)

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._model,
            "messages": [
                {"role": "system", "content": request.instructions},
                *map(_message, request.messages),
            ],
            "max_completion_tokens": self._settings.max_tokens,
        }
        if request.tools:
            body["tools"] = [
                {"type": "function", "function": common.function(tool)} for tool in request.tools
            ]
        # Other servers force every token into the schema, so that no tool could be called.
        if request.schema and (not request.tools or self._client.base_url.host.endswith(_OPENAI)):
            shape = {"name": "reply", "schema": request.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        if self._settings.effort:
            body["reasoning_effort"] = self._settings.effort
        return body

    def _read(self, response: ChatCompletion) -> Reply:
        raise_for_error_body(self.name, response)
        choice = response.choices[0]
        raise_for_error_body(self.name, choice)
        if choice.finish_reason in _BROKEN_OFF:
            raise ModelError(f"{self.name} answered with an error: {choice.finish_reason}.")
        message = choice.message
        calls: list[Any] = message.tool_calls or []
        usage = None
        if used := response.usage:
            usage = common.read_usage(
                used.prompt_tokens, used.prompt_tokens_details, used.completion_tokens
            )
        return Reply(
            text="".join([message.content or message.refusal or ""]),  # Fails unless it is text.
            calls=tuple(
                ToolCall(
                    call.id, call.function.name, common.read_arguments(call.function.arguments)
                )
                for call in calls
            ),
            stop="refused" if message.refusal else _STOPS.get(choice.finish_reason, "done"),
            usage=usage,
            cost=price(self._vendor, self._model, usage),
            native=native if any(native := [*map(_thoughts, [message, *calls])]) else None,
        )


class OllamaChat(OpenAIChat):
    _vendor = "ollama"

    def _connect(self) -> openai.OpenAI:
        base_url = os.environ.get("OLLAMA_BASE_URL") or "http://localhost:11434"
        return common.client(
            self._settings,
            api_key=os.environ.get("OLLAMA_API_KEY") or "unused",
            base_url=base_url.rstrip("/").removesuffix("/v1") + "/v1",
        )

    def _body(self, request: Request) -> dict[str, Any]:
        body = super()._body(request)
        body["max_tokens"] = body.pop("max_completion_tokens")  # Ollama ignores the newer name.
        return body


def _message(message: Message) -> dict[str, Any]:
    match message:
        case UserMessage(text):
            return {"role": "user", "content": text}
        case ToolResult(call_id, content):
            return {"role": "tool", "tool_call_id": call_id, "content": content}
        case Reply(text, ()):
            [own] = message.native or [{}]
            return {"role": "assistant", "content": text, **own}
        case _:
            own, *of_calls = message.native or [{}] * (1 + len(message.calls))
            calls = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": common.echoed_arguments(call)},
                    **thoughts,
                }
                for call, thoughts in zip(message.calls, of_calls, strict=True)
            ]
            return {
                "role": "assistant",
                "content": message.text or None,
                "tool_calls": calls,
                **own,
            }


def _thoughts(part: Any) -> dict[str, Any]:
    return {name: value for name in _THOUGHTS if (value := getattr(part, name, None)) is not None}
