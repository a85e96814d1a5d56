"""The record of a run. The engine writes it, so a grader can trust it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias

from annotated_types import Interval, Predicate

from ratchet._errors import check_format
from ratchet._models.interface import Stop, Usage, is_real, total_cost, total_usage

if TYPE_CHECKING:
    from pydantic import TypeAdapter

FORMAT = 1
RECORDED = "ratchetTranscript"
"""The key of a response's metadata that holds its transcript as JSON, where the output is plain."""

Role: TypeAlias = Literal["read", "write", "approval", "scratch"]

_LARGEST = 2**53
_Amount: TypeAlias = Annotated[float, Interval(ge=0, lt=_LARGEST)]
_Usage: TypeAlias = Annotated[Usage, Predicate(lambda u: all(map(is_amount, as_json(u).values())))]


@dataclass(frozen=True, slots=True, kw_only=True)
class _Timed:
    start: _Amount
    """Seconds since the run's first step."""
    seconds: _Amount = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class UserStep(_Timed):
    kind: Literal["user"] = "user"
    text: str | Any
    """As the agent gave it. A case's message may be a number or a list."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelStep(_Timed):
    kind: Literal["model"] = "model"
    text: str
    stop: Stop | str
    """A model of the user's own may give another."""
    usage: _Usage | None
    cost: _Amount | None
    cost_margin: _Amount = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolStep(_Timed):
    """A call that the model step before it asked for. Asking for approval is one too."""

    kind: Literal["tool"] = "tool"
    name: str
    role: str | None
    """The tool's. None where the call never ran, as it did not fit or a guard refused it."""
    arguments: dict[str, Any] | str
    """Text where the model wrote something other than a JSON object."""
    result: Any = None
    error: str | None = None


Step: TypeAlias = UserStep | ModelStep | ToolStep


@dataclass(frozen=True, slots=True)
class Transcript:
    """One run, as it is saved in promptfoo's `output`."""

    summary: str
    model: str
    evidence: Mapping[str, Any]
    """What the agent's world saw, such as the final records."""
    steps: Sequence[Step]

    @property
    def model_steps(self) -> list[ModelStep]:
        return [step for step in self.steps if isinstance(step, ModelStep)]

    @property
    def tool_steps(self) -> list[ToolStep]:
        return [step for step in self.steps if isinstance(step, ToolStep)]

    @property
    def usage(self) -> Usage | None:
        return total_usage(step.usage for step in self.model_steps)

    @property
    def cost(self) -> float | None:
        """Unknown for the stand-in, even in a run that made no call: it invents no dollars."""
        return total_cost(s.cost for s in self.model_steps) if is_real(self.model) else None

    @property
    def cost_margin(self) -> float:
        """How much more than `cost` the run may have cost."""
        return sum(step.cost_margin for step in self.model_steps)

    @property
    def seconds(self) -> float:
        """Task time: from the request to the final answer, without set-up or grading."""
        return self.steps[-1].start + self.steps[-1].seconds if self.steps else 0

    def to_json(self) -> dict[str, Any]:
        steps = [as_json(step) for step in self.steps]
        return as_json(self) | {"steps": steps, "ratchet_format": FORMAT}

    def as_metadata(self) -> dict[str, str]:
        """For a response whose output is plain. It is text, as promptfoo cuts deep nesting."""
        return {RECORDED: json.dumps(self.to_json())}

    @classmethod
    def from_json(cls, output: object) -> Self | None:
        """The transcript in an output, or None where another kind of provider wrote it."""
        if not isinstance(output, dict) or "ratchet_format" not in output:
            return None
        check_format("A run", output["ratchet_format"], FORMAT)
        try:
            steps = _reader().validate_python(output["steps"])
        except ValueError as error:
            raise TypeError(" ".join(str(error).splitlines()[1:3])) from None
        return cls(str(output["summary"]), str(output["model"]), {**output["evidence"]}, steps)


def as_json(record: Any) -> dict[str, Any]:
    """Like `dataclasses.asdict`, without copying every tool result."""
    values = ((name, getattr(record, name)) for name in record.__dataclass_fields__)
    return {name: as_json(value) if isinstance(value, Usage) else value for name, value in values}


def is_amount(value: Any) -> bool:
    """Whether a value can be a count, a time or a cost."""
    return type(value) in (int, float) and 0 <= value < _LARGEST


@cache
def _reader() -> "TypeAdapter[list[Step]]":
    """Made on first use, as a provider only writes steps, and starts sooner without pydantic."""
    from pydantic import Field, TypeAdapter

    step = Annotated[Step, Field(discriminator="kind")]
    return TypeAdapter(list[step], config={"extra": "forbid"})
