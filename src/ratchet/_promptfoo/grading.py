"""Graders, and how their checks become promptfoo's named metrics."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from ratchet._agent.steps import Transcript
from ratchet._errors import RatchetError

RULE_MARK = " Rule: "


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing that a run got wrong."""

    detail: str
    """What was expected and what happened, in this case's own ids and amounts."""
    rule: str = ""
    """The general rule that it broke. The reviser sees failures grouped by it."""

    def __str__(self) -> str:
        return f"{self.detail}{RULE_MARK}{self.rule}" if self.rule else self.detail


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    passed: bool
    reason: str = ""
    score: float | None = None
    """From 0 to 1 for most kinds of check. A grader that gives none scores 1 or 0."""

    @classmethod
    def of(cls, name: str, problems: Iterable[Problem]) -> "Check":
        """A check that passes when there are no problems, and else gives one to a line."""
        lines = dict.fromkeys(" ".join(str(problem).split()) for problem in problems)
        return cls(name, not lines, "\n".join(lines))


Grader: TypeAlias = Callable[[Transcript, Any, Any], Iterable[Check]]
"""Takes the run, the case's input and its expected outcome."""


def graded_by(grader: str, expected: Any = None) -> dict[str, Any]:
    """The assertion that sends a run to `module:function` in the `assertions` folder."""
    return {
        "type": "javascript",
        "value": "file://assertions/bridge.cjs:grade",
        "config": {"grader": grader, "expected": expected},
    }


def grade(grader: Grader, request: Mapping[str, Any]) -> dict[str, Any]:
    """Grade one output, in the shape that promptfoo expects of an assertion."""
    transcript = Transcript.from_json(request["output"])
    if transcript is None:
        raise RatchetError("the output is not a Ratchet transcript")
    checks = list(grader(transcript, request.get("input"), request.get("expected")))
    if not checks:
        raise RatchetError("the grader made no checks")
    failed = [check for check in checks if not check.passed]
    scores = {c: int(c.passed) if c.score is None else c.score for c in checks}
    return {
        "pass": not failed,  # promptfoo does not work this out from the components.
        "score": sum(scores[check] for check in checks) / len(checks),
        "reason": "\n".join(f"{c.name}: {c.reason}" for c in failed) or "Every check passed.",
        "namedScores": {check.name: scores[check] for check in checks},
        "componentResults": [
            {
                "pass": check.passed,
                "score": scores[check],
                "reason": check.reason or "Passed.",
                "assertion": {"type": "javascript", "metric": check.name},
            }
            for check in checks
        ],
    }
