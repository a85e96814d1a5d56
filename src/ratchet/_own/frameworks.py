"""What an agent framework returns, as the messages of one run. No framework is imported here."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from ratchet._agent.messages import Message, is_conversation


@dataclass(frozen=True, slots=True)
class Returned:
    messages: list[Message]
    output: Any = None
    """Where that is more than the last message's text."""


def unwrap(result: Any) -> Returned | None:
    """None for a plain reply."""
    if hasattr(result, "final_output") and hasattr(result, "raw_responses"):
        return Returned(list(_of_agents_sdk(result)), result.final_output)
    if hasattr(result, "new_messages"):
        return Returned(list(_of_pydantic_ai(result)), result.output)
    state = result if isinstance(result, Mapping) else {"messages": result}
    given = state.get("messages")
    messages = [plain(each) for each in (given if isinstance(given, list | tuple) else [given])]
    if not is_conversation(messages):
        return None
    return Returned(messages, state.get("output", state.get("structured_response")))


def _of_agents_sdk(result: Any) -> Iterator[Message]:
    """Its responses have the tokens, and its items say which agent spoke and what tools gave."""
    agents = {id(item.raw_item): item.agent for item in result.new_items}
    for response in result.raw_responses:
        agent = next((agents[id(i)] for i in response.output if id(i) in agents), result.last_agent)
        used = response.usage
        usage = {
            **plain(used.input_tokens_details),
            "input_tokens": used.input_tokens,
            "output_tokens": used.output_tokens,
        }
        yield {
            "role": "assistant",
            "content": list(map(plain, response.output)),
            "usage": usage if used.total_tokens else None,
            "model": getattr(agent.model, "model", agent.model) or _default_model(),
        }
    for item in result.new_items:
        if item.type in ("tool_call_output_item", "handoff_output_item"):
            yield {**plain(item.raw_item), "type": "function_call_output"}


def _default_model() -> str:
    from agents.models import get_default_model

    return str(get_default_model())


def _of_pydantic_ai(result: Any) -> Iterator[Message]:
    for message in result.new_messages():
        parts = [(part.part_kind.removeprefix("builtin-"), part) for part in message.parts]
        if message.kind == "response":
            calls = (part for kind, part in parts if kind == "tool-call")
            yield {
                "role": "assistant",
                "content": [part.content for kind, part in parts if kind == "text"],
                "tool_calls": [
                    {"id": call.tool_call_id, "name": call.tool_name, "arguments": call.args}
                    for call in calls
                ],
                "usage": asdict(message.usage),
                "model": message.model_name,
            }
        for kind, part in parts:
            if kind in ("tool-return", "retry-prompt"):
                said = {"content": str(part.content), "is_error": kind == "retry-prompt"}
                yield {"role": "tool", "tool_call_id": part.tool_call_id, **said}


def plain(message: Any) -> Any:
    """An SDK's objects may also lie within a message that is a dict."""
    if hasattr(message, "model_dump"):
        return message.model_dump()
    if isinstance(message, Mapping):
        return {name: plain(value) for name, value in message.items()}
    return list(map(plain, message)) if isinstance(message, list) else message
