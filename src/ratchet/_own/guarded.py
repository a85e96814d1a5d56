"""Applies a version's guards in a loop of the user's own, or in the OpenAI Agents SDK."""

import copy
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from ratchet._agent.messages import read_arguments, read_steps
from ratchet._agent.rules import refusal
from ratchet._agent.steps import Step, ToolStep
from ratchet._own.frameworks import plain
from ratchet._versions import split_rules

SdkAgent = TypeVar("SdkAgent")


def guarded(version: str) -> "Guarded":
    """Split the text of a version into what the model is sent and the guards on its tool calls."""
    return Guarded(*split_rules(version))


@dataclass(frozen=True, slots=True)
class Guarded:
    instructions: str
    rules: str

    def refusal(
        self, name: str, arguments: Mapping[str, Any] | str, messages: Sequence[Any]
    ) -> str | None:
        """What to tell the model in place of the tool's result, or None if the call may run.

        `messages` is the conversation so far, with or without the reply that asks for the call.
        """
        steps, given = read_steps(plain(list(messages))), read_arguments(arguments)
        waiting = (
            place
            for place, step in enumerate(steps)
            if isinstance(step, ToolStep)
            and (step.name, step.arguments, step.result, step.error) == (name, given, None, None)
        )
        return self._refusal(name, given, steps[: next(waiting, None)])

    def on(self, agent: SdkAgent) -> SdkAgent:
        """A copy of an Agents SDK agent, whose function tools are guarded."""
        return _for_agents_sdk(self, agent) if self.rules else agent

    def _refusal(
        self, name: str, arguments: Mapping[str, Any] | str, steps: Sequence[Step]
    ) -> str | None:
        """Arguments that are no JSON object are the tool's own to refuse."""
        return None if isinstance(arguments, str) else refusal(self.rules, name, arguments, steps)


def _for_agents_sdk(version: Guarded, agent: Any) -> Any:
    """The SDK shows a tool's guardrail no history, so hooks note what the model read and said."""
    import agents

    own, hooks = agent.hooks or agents.AgentHooks(), agents.AgentHooks[Any]()
    turns: dict[int, list[Any]] = {}
    """By the id of a run's usage, which is the one object that all of its contexts share."""

    async def on_llm_start(context: Any, agent: Any, prompt: Any, items: Any) -> None:
        if id(context.usage) not in turns:
            weakref.finalize(context.usage, turns.pop, id(context.usage))
        turns[id(context.usage)] = list(items)
        await own.on_llm_start(context, agent, prompt, items)

    async def on_llm_end(context: Any, agent: Any, response: Any) -> None:
        turns[id(context.usage)] += response.output
        await own.on_llm_end(context, agent, response)

    def check(data: agents.ToolInputGuardrailData) -> agents.ToolGuardrailFunctionOutput:
        call = data.context
        items = plain(turns.get(id(call.usage), call.turn_input))
        ends = [n for n, item in enumerate(items) if item.get("call_id") == call.tool_call_id]
        steps = read_steps(items[: max(ends, default=None)])
        if reason := version._refusal(call.tool_name, read_arguments(call.tool_arguments), steps):
            return agents.ToolGuardrailFunctionOutput.reject_content(reason)
        return agents.ToolGuardrailFunctionOutput.allow()

    def with_guards(tool: Any) -> Any:
        if isinstance(tool := copy.copy(tool), agents.FunctionTool):
            guardrail = agents.ToolInputGuardrail[Any](check)
            tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), guardrail]
        return tool

    vars(hooks).update({name: getattr(own, name) for name in dir(hooks) if name.startswith("on_")})
    vars(hooks).update(on_llm_start=on_llm_start, on_llm_end=on_llm_end)
    return agent.clone(hooks=hooks, tools=list(map(with_guards, agent.tools)))
