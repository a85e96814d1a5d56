"""Reads a conversation as steps: Chat Completions, Responses, Anthropic or LangChain messages."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ratchet import _json
from ratchet._agent.steps import ModelStep, Step, ToolStep, UserStep
from ratchet._models.interface import Usage

Message = Mapping[str, Any]

_ROLES = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "agent", "bot"), "assistant"),
    **dict.fromkeys(("system", "developer", "reasoning"), "other"),
    **dict.fromkeys(("tool", "function", "function_call_output"), "result"),
    **dict.fromkeys(("function_call", "custom_tool_call", "mcp_call"), "call"),
}
HANDOFF = "transfer_to_"


def is_conversation(value: object) -> bool:
    """Whether it is a list of messages, or of whole responses, in which a model has spoken."""
    if not isinstance(value, list | tuple):
        return False
    roles = [_role(message) if isinstance(message, Mapping) else None for message in value]
    return all(roles) and not {"assistant", "call"}.isdisjoint(roles)


def read_steps(messages: Sequence[Message]) -> list[Step]:
    """They have no times. A model step has tokens and a cost where its message reports them."""
    reader = _Reader()
    for message in messages:
        reader.add(message)
    return reader.steps


def read_arguments(given: object) -> dict[str, Any] | str:
    """Text where they are anything but a JSON object."""
    with suppress(ValueError):
        if isinstance(parsed := _json.parse(given) if isinstance(given, str) else given, Mapping):
            return dict(parsed)
    return str(given)


def reply_of(steps: Sequence[Step]) -> str:
    return next((step.text for step in reversed(steps) if isinstance(step, ModelStep)), "")


def model_of(message: Message) -> str:
    named = message.get("model") or (message.get("response_metadata") or {}).get("model_name")
    return named if isinstance(named, str) else ""


class _Reader:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._open: dict[object, int] = {}
        """The place of each call that has had no result yet, by its id."""

    def add(self, message: Message) -> None:
        role, blocks = _role(message), _blocks(message)
        if role == "assistant":
            usage = _usage(message)
            cost = message.get("cost") or _price(model_of(message), usage)
            step = ModelStep(start=0, text=_text(blocks), stop="done", usage=usage, cost=cost)
            self.steps.append(step)
        elif role == "user" and (text := _text(blocks)):
            self.steps.append(UserStep(start=0, text=text))
        elif role == "result":
            self._answer(message)
        for block in [message] if role == "call" else blocks:
            if block.get("type") == "tool_result":
                self._answer(block)
            elif _is_call(block):
                self._call(block)

    def _call(self, call: Message) -> None:
        inner = call.get("function") or call
        name = str(inner.get("name") or call["type"].removesuffix("_call"))
        given: Any = next(
            (inner[key] for key in ("arguments", "args", "input") if inner.get(key)), {}
        )
        role = "handoff" if name.startswith(HANDOFF) else "tool"
        self._open[call.get("call_id") or call.get("id")] = len(self.steps)
        self.steps.append(ToolStep(start=0, name=name, role=role, arguments=read_arguments(given)))

    def _answer(self, result: Message) -> None:
        ids = (result.get(key) for key in ("tool_call_id", "tool_use_id", "call_id"))
        if (place := self._open.pop(next(filter(None, ids), None), None)) is not None:
            call, text = self.steps[place], _text(_blocks(result))
            assert isinstance(call, ToolStep)
            failed = result.get("is_error") or result.get("status") == "error"
            self.steps[place] = replace(call, error=text) if failed else replace(call, result=text)


def _role(message: Message) -> str | None:
    if message.get("choices") or message.get("object") == "response":
        return "assistant"
    name = str(message.get("role") or message.get("from") or message.get("type")).lower()
    return _ROLES.get(name, "call" if name.endswith("_call") else None)


def _blocks(message: Message) -> list[Message]:
    """Its content and its calls, out of whatever wraps them."""
    if choices := message.get("choices"):
        return _blocks(choices[0].get("message") or {})
    content: Any = next((message[k] for k in ("content", "output", "value") if message.get(k)), [])
    blocks: list[Message] = []
    for block in content if isinstance(content, list) else [content]:
        if not isinstance(block, Mapping):
            blocks.append({"text": str(block)})
        else:
            blocks += _blocks(block) if block.get("type") == "message" else [block]
    calls = [*(message.get("tool_calls") or ()), *filter(None, [message.get("function_call")])]
    if calls:  # LangChain lists a call here, and may repeat it in the content.
        blocks = [block for block in blocks if not _is_call(block)]
    return [*blocks, *({**call, "type": "tool_use"} for call in calls)]


def _is_call(block: Message) -> bool:
    return str(block.get("type")).endswith(("tool_use", "_call"))


def _text(blocks: Sequence[Message]) -> str:
    return "".join(str(b["text"]) for b in blocks if b.get("text") and b.get("type") != "reasoning")


def _usage(message: Message) -> Usage | None:
    """Anthropic counts the cache apart from the input, and the others within it."""
    if not (used := message.get("usage") or message.get("usage_metadata")):
        return None
    counts = dict(_counts(used))

    def count(*names: str) -> int:
        return next((counts[name] for name in names if counts.get(name)), 0)

    read = count("cached_tokens", "cache_read", "cache_read_tokens")
    written = count("cache_write_tokens", "cache_creation")
    return Usage(
        input=max(0, count("input_tokens", "prompt_tokens") - read - written),
        cache_read=read + count("cache_read_input_tokens"),
        cache_write=written + count("cache_creation_input_tokens"),
        output=count("output_tokens", "completion_tokens"),
    )


def _counts(used: Mapping[str, Any]) -> Iterator[tuple[str, int]]:
    for name, value in used.items():
        if isinstance(value, Mapping) and name.startswith(("input", "prompt")):
            yield from _counts(value)
        elif isinstance(value, int):
            yield name, value


def _price(model: str, usage: Usage | None) -> float | None:
    if not (model and usage):
        return None
    from ratchet._models.prices import price

    return price("anthropic" if model.startswith("claude") else "openai", model, usage)
