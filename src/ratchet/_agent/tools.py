"""Tools, and the one place where a model's call to one is checked and run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ratchet._agent import schemas
from ratchet._agent.steps import Role
from ratchet._models.interface import ToolSpec
from ratchet._secrets import redact


class ToolError(Exception):
    """A tool refuses a call. The model is told why; any other exception makes the run invalid."""


@dataclass(frozen=True, slots=True)
class Tool:
    spec: ToolSpec
    run: Callable[..., Any]
    """Takes the arguments by name, and returns anything that JSON can hold."""
    role: Role = "read"


@dataclass(frozen=True, slots=True)
class ToolOutcome:
    role: Role | None = None
    result: Any = None
    error: str | None = None


def attempt(
    name: str,
    arguments: dict[str, Any] | None,
    tools: Mapping[str, Tool],
    refusal: Callable[[str, dict[str, Any]], str | None],
) -> ToolOutcome:
    """Run a call, unless it names no tool, its arguments do not fit, or a guard refuses it."""
    if (tool := tools.get(name)) is None:
        return ToolOutcome(error=f"There is no tool named {name!r}.")
    if arguments is None:
        return ToolOutcome(error="The arguments must be one complete JSON object.")
    try:
        schemas.check(arguments, tool.spec.parameters)
    except ValueError as error:
        return ToolOutcome(error=f"The arguments do not fit the tool: {error}")
    if reason := refusal(name, arguments):
        return ToolOutcome(error=redact(reason))
    try:
        return ToolOutcome(tool.role, result=tool.run(**arguments))
    except ToolError as error:
        return ToolOutcome(tool.role, error=redact(str(error)))
