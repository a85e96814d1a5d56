"""Where time, tokens and dollars went."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from ratchet._agent.steps import ModelStep
from ratchet._models.interface import Reply, Usage, total_cost, total_usage
from ratchet._models.standin import estimate_tokens
from ratchet._results.records import Run
from ratchet._revise.excerpts import excerpt


@dataclass(frozen=True, slots=True)
class Bill:
    """None is a figure that was not reported."""

    calls: int
    tokens: Usage | None
    cost: float | None

    @classmethod
    def of(cls, calls: Sequence[Reply | ModelStep]) -> Self:
        tokens = total_usage(call.usage for call in calls)
        return cls(len(calls), tokens, total_cost(call.cost for call in calls))


@dataclass(frozen=True, slots=True)
class PerRun:
    """Means, over the runs that report the figure."""

    model_steps: float | None
    input_tokens: float | None
    output_tokens: float | None
    seconds: float | None
    dollars: float | None


@dataclass(frozen=True, slots=True)
class ToolUse:
    name: str
    role: str | None
    calls: int
    errors: int
    seconds: float
    tokens: int
    """Estimated, for the arguments and the results."""


def per_run(runs: Sequence[Run]) -> PerRun:
    usages = [run.usage for run in runs if run.usage]
    return PerRun(
        model_steps=_mean(len(run.transcript.model_steps) for run in runs if run.transcript),
        input_tokens=_mean(usage.prompt for usage in usages),
        output_tokens=_mean(usage.output for usage in usages),
        seconds=_mean(run.sample.seconds for run in runs),
        dollars=_mean(run.cost for run in runs),
    )


def tool_use(runs: Sequence[Run]) -> list[ToolUse]:
    """The tool with the most tokens first."""
    calls = defaultdict(list)
    for run in runs:
        for step in run.transcript.tool_steps if run.transcript else ():
            calls[step.name, step.role].append(step)
    uses = [
        ToolUse(
            name=excerpt(name, 80),
            role=role,
            calls=len(steps),
            errors=sum(step.error is not None for step in steps),
            seconds=round(sum(step.seconds for step in steps), 1),
            tokens=estimate_tokens(len(json.dumps([(s.arguments, s.result) for s in steps]))),
        )
        for (name, role), steps in calls.items()
    ]
    return sorted(uses, key=lambda use: -use.tokens)


def _mean(figures: Iterable[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return float(f"{fmean(known):.3g}") if known else None
