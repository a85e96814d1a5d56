"""The record of a run. The engine writes it, so a grader can trust it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

from ratchet._errors import check_format
from ratchet._models.interface import Stop, Usage, is_real, total_cost, total_usage

FORMAT = 1

Role: TypeAlias = Literal["read", "write", "approval", "scratch"]


@dataclass(frozen=True, slots=True, kw_only=True)
class _Timed:
    start: float
    """Seconds since the run's first step."""
    seconds: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class UserStep(_Timed):
    kind: Literal["user"] = "user"
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelStep(_Timed):
    kind: Literal["model"] = "model"
    text: str
    stop: Stop
    usage: Usage | None
    cost: float | None
    cost_margin: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolStep(_Timed):
    """A call that the model step before it asked for. Asking for approval is one too."""

    kind: Literal["tool"] = "tool"
    name: str
    role: Role | None
    """None where the call never ran: no such tool, or arguments that do not fit."""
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

    @classmethod
    def from_json(cls, output: object) -> Self | None:
        """The transcript in an output, or None where another kind of provider wrote it."""
        if not isinstance(output, dict) or "ratchet_format" not in output:
            return None
        check_format("A run", output["ratchet_format"], FORMAT)
        steps = [_step(step) for step in output["steps"]]
        return cls(str(output["summary"]), str(output["model"]), {**output["evidence"]}, steps)


def as_json(record: Any) -> dict[str, Any]:
    """Like `dataclasses.asdict`, without copying every tool result."""
    values = ((name, getattr(record, name)) for name in record.__dataclass_fields__)
    return {name: as_json(value) if isinstance(value, Usage) else value for name, value in values}


def is_amount(value: Any) -> bool:
    """Whether a value can be a count, a time or a cost."""
    return type(value) in (int, float) and 0 <= value < 2**53


def _step(saved: dict[str, Any]) -> Step:
    step: Step
    if saved["kind"] == "model":
        usage = saved["usage"]
        step = ModelStep(**{**saved, "usage": None if usage is None else Usage(**usage)})
        cost = 0 if step.cost is None else step.cost
        text, amounts = step.text, [cost, step.cost_margin, *(usage or {}).values()]
    elif saved["kind"] == "tool":
        step = ToolStep(**saved)
        text, amounts = step.name + (step.role or "") + (step.error or ""), []
    elif saved["kind"] == "user":
        step = UserStep(**saved)
        text, amounts = "", []
    else:
        raise TypeError("a step is of no known kind")
    if not (isinstance(text, str) and all(map(is_amount, [step.start, step.seconds, *amounts]))):
        raise TypeError(f"a {step.kind} step has a value of the wrong kind")
    return step
