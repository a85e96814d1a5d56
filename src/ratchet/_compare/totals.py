"""Adds up a version's runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from ratchet._models.interface import Usage, total_cost, total_usage
from ratchet._results.records import Run


@dataclass(frozen=True, slots=True)
class Totals:
    """None stands for a figure that some run did not report. It is never zero in disguise."""

    passed: int
    failed: int
    invalid: int
    model_steps: int | None
    tool_calls: dict[str, int] | None
    """By role. A call that never ran is counted as `rejected`."""
    tokens: Usage | None
    seconds: float | None
    median_seconds: float | None
    cost: float | None
    cost_margin: float
    """How much more than `cost` the runs may have cost, where usage was incomplete."""
    judge_cost: float | None
    """Beside `cost`. Results that promptfoo saved hold no price for a judge."""
    standin: bool


def add_up(runs: Sequence[Run]) -> Totals:
    statuses = Counter(run.status for run in runs)
    # An invalid run was paid for too, so it counts as far as it was measured.
    measured = [run for run in runs if run.status != "invalid" or (run.usage and run.usage.total)]
    transcripts = [run.transcript for run in measured if run.transcript]
    recorded = bool(measured) and len(transcripts) == len(measured)
    roles = Counter(step.role or "rejected" for t in transcripts for step in t.tool_steps)
    times = [run.seconds for run in measured if run.seconds is not None]
    timed = bool(measured) and len(times) == len(measured)
    return Totals(
        passed=statuses["passed"],
        failed=statuses["failed"],
        invalid=statuses["invalid"],
        model_steps=sum(len(t.model_steps) for t in transcripts) if recorded else None,
        tool_calls=dict(sorted(roles.items())) if recorded else None,
        tokens=total_usage(run.usage for run in measured) if measured else None,
        seconds=sum(times) if timed else None,
        median_seconds=median(times) if timed else None,
        cost=total_cost(run.cost for run in measured) if measured else None,
        cost_margin=sum(transcript.cost_margin for transcript in transcripts),
        judge_cost=total_cost(run.judge_cost for run in runs),
        standin=any(run.by_standin for run in runs),
    )


def invalid_cases(runs: Sequence[Run]) -> dict[str, list[str]]:
    """The cases of the invalid runs, by cause."""
    causes: dict[str, list[str]] = {}
    for run in runs:
        if run.error:
            causes.setdefault(run.error, []).append(run.case.name)
    return causes
