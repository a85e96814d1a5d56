"""What the reviser is shown of a version's runs."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ratchet._agent.steps import ModelStep, ToolStep
from ratchet._promptfoo.grading import RULE_MARK
from ratchet._results.records import Run
from ratchet._terminal import clip

_MOST_CAUSES = 20
_MOST_CASES = 20
_LONGEST_LINE = 600
_MOST_LINES = 60


@dataclass(frozen=True, slots=True)
class Cause:
    """The failures of one check that broke one rule, with the first as an example."""

    check: str
    rule: str
    runs: int
    cases: Sequence[str]
    reason: str
    transcript: Sequence[str]


@dataclass(frozen=True, slots=True)
class ToolUse:
    name: str
    role: str | None
    calls: int


@dataclass(frozen=True, slots=True)
class Evidence:
    passed: int
    failed: int
    causes: Sequence[Cause]
    causes_left_out: int
    passing_cases: Sequence[str]
    tools: Sequence[ToolUse]


def usable(runs: Sequence[Run]) -> list[Run]:
    """Holdout cases stay unseen, and an invalid run is not the agent's mistake."""
    return [run for run in runs if run.status != "invalid" and not run.case.holdout]


def gather(runs: Sequence[Run]) -> Evidence:
    runs = usable(runs)
    failures: dict[tuple[str, str], dict[str, tuple[Run, str]]] = defaultdict(dict)
    for run in runs:
        for check, rule, detail in _problems(run):
            failures[check, rule].setdefault(run.id, (run, detail))
    commonest = sorted(failures.items(), key=lambda item: (-len(item[1]), item[0]))
    steps = (step for run in runs if run.transcript for step in run.transcript.tool_steps)
    calls = Counter((step.name, step.role) for step in steps)
    passes = [run for run in runs if run.status == "passed"]
    return Evidence(
        passed=len(passes),
        failed=len(runs) - len(passes),
        causes=[_cause(*key, list(found.values())) for key, found in commonest[:_MOST_CAUSES]],
        causes_left_out=len(commonest[_MOST_CAUSES:]),
        passing_cases=_case_ids(passes),
        tools=[ToolUse(name, role, count) for (name, role), count in calls.most_common()],
    )


def _problems(run: Run) -> Iterator[tuple[str, str, str]]:
    """Check, rule and detail. Only Ratchet's own graders name a rule."""
    for check in run.checks:
        if run.status == "failed" and not check.passed:
            for line in check.reason.splitlines() if RULE_MARK in check.reason else [check.reason]:
                detail, marked, rule = line.rpartition(RULE_MARK)
                yield (check.name, rule, detail) if marked else (check.name, "", line)


def _cause(check: str, rule: str, found: Sequence[tuple[Run, str]]) -> Cause:
    example, detail = min(found, key=lambda pair: pair[0].case.id)
    lines = [clip(line, _LONGEST_LINE) for line in _transcript(example)]
    if (excess := len(lines) - _MOST_LINES) > 0:
        lines[1 : excess + 1] = [f"({excess} lines left out)"]
    cases = _case_ids([run for run, _ in found])
    return Cause(check, rule, len(found), cases, clip(detail, _LONGEST_LINE), lines)


def _case_ids(runs: Sequence[Run]) -> list[str]:
    return sorted({run.case.id for run in runs})[:_MOST_CASES]


def _transcript(run: Run) -> Iterator[str]:
    if run.transcript is None:
        yield f"input: {_compact(run.case.input)}"
        yield f"output: {_compact(run.output)}"
        return
    for step in run.transcript.steps:
        if isinstance(step, ToolStep):
            answer = step.error or _compact(step.result)
            yield f"{step.name}({_compact(step.arguments)}) -> {answer}"
        elif step.text:
            yield f"{'agent' if isinstance(step, ModelStep) else 'user'}: {step.text}"


def _compact(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
