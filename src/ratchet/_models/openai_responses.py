"""OpenAI's Responses API."""

from typing import Any

import openai
from openai.types.responses import Response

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


class OpenAIResponses:
    def __init__(self, model: str, settings: Settings) -> None:
        self.name = f"openai:responses:{model}"
        self._model = model
        self._settings = settings
        self._client = common.client(settings)

    def complete(self, request: Request) -> Reply:
        body = self._body(request)
        with explained(openai, self.name):
            return received(self._read(self._client.responses.create(**body)))

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._model,
            "instructions": request.instructions,
            "input": [item for message in request.messages for item in _items(message)],
            "max_output_tokens": self._settings.max_tokens,
            "prompt_cache_key": common.cache_key(request),
            # Nothing is kept on the server, so reasoning travels with the conversation.
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
        if request.tools:
            body["tools"] = [
                {"type": "function", **common.function(tool), "strict": False}
                for tool in request.tools
            ]
        if request.schema:
            shape = {"name": "reply", "schema": request.schema, "strict": True}
            body["text"] = {"format": {"type": "json_schema", **shape}}
        if self._settings.effort:
            body["reasoning"] = {"effort": self._settings.effort}
        return body

    def _read(self, response: Response) -> Reply:
        blocked = getattr(response.error, "code", None) in common.REFUSALS
        if not blocked:
            raise_for_error_body(self.name, response)
            if response.status not in (None, "completed", "incomplete"):
                raise ModelError(f"{self.name} left its reply {response.status}.")
        messages = [item for item in response.output if item.type == "message"]
        # Commentary is a preamble; joined to the answer, it would spoil a structured reply.
        answers = [m for m in messages if getattr(m, "phase", None) != "commentary"] or messages
        parts = [part for message in answers for part in message.content or ()]
        stop: Stop = "refused" if blocked or any(p.type == "refusal" for p in parts) else "done"
        if response.status == "incomplete":
            reason = response.incomplete_details and response.incomplete_details.reason
            stop = "refused" if reason == "content_filter" else "cut_off"
        usage = None
        if used := response.usage:
            usage = common.read_usage(
                used.input_tokens, used.input_tokens_details, used.output_tokens
            )
        return Reply(
            text="".join((p.refusal if p.type == "refusal" else p.text) or "" for p in parts),
            calls=tuple(
                ToolCall(item.call_id, item.name, common.read_arguments(item.arguments))
                for item in response.output
                if item.type == "function_call"
            ),
            stop=stop,
            usage=usage,
            cost=price("openai", self._model, usage),
            native=[item.to_dict(exclude_none=True, warnings=False) for item in response.output],
        )


def _items(message: Message) -> list[dict[str, Any]]:
    match message:
        case UserMessage(text):
            return [{"role": "user", "content": text}]
        case ToolResult(call_id, content):
            return [{"type": "function_call_output", "call_id": call_id, "output": content}]
        case Reply() if not (message.calls or message.text.strip()):
            return []  # The API refuses reasoning that nothing follows.
        case Reply():
            arguments = map(common.echoed_arguments, message.calls)
            return [
                item | {"arguments": next(arguments)} if item["type"] == "function_call" else item
                for item in message.native
            ]
