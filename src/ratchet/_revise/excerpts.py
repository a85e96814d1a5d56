"""Runs as the reviser reads them: short, and free of secrets."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ratchet._agent.steps import ModelStep, ToolStep
from ratchet._results.records import Run
from ratchet._secrets import scrub

_MOST_LINES = 40
_CHARACTERS = 4_000
"""For one transcript, shared among its lines."""


@dataclass(frozen=True, slots=True)
class RunExcerpt:
    case: str
    transcript: Sequence[str]
    failed_checks: Sequence[str]


def excerpt(text: str, most: int = 300) -> str:
    """Both ends of the text. Secrets go first, or a cut could leave half of one."""
    text = scrub(text)
    if len(text) <= most:
        return text
    return f"{text[: most * 2 // 3]}[...]{text[-most // 3 :]}"


def run_excerpt(run: Run) -> RunExcerpt:
    lines = list(lines_of(run))
    if (excess := len(lines) - _MOST_LINES) > 0:
        lines[1 : excess + 1] = [f"({excess} lines left out)"]
    longest = _longest_line([len(line) for line in lines])
    failed = [f"{check.name}: {check.reason}" for check in run.checks if not check.passed]
    return RunExcerpt(
        excerpt(run.case.id),
        [excerpt(line, longest) for line in lines],
        [excerpt(line, 400) for line in failed[:5]],
    )


def _longest_line(lengths: Sequence[int]) -> int:
    """Short lines stay whole, and the long ones share what is left."""
    left = _CHARACTERS
    for done, length in enumerate(sorted(lengths)):
        if length > (share := left // (len(lengths) - done)):
            return share
        left -= length
    return _CHARACTERS


def lines_of(run: Run) -> Iterator[str]:
    if run.transcript is None:
        yield f"input: {_compact(run.case.input)}"
        yield f"output: {_compact(run.output)}"
        return
    for step in run.transcript.steps:
        if isinstance(step, ToolStep):
            answer = _compact(step.error or step.result)
            yield f"{step.name}({_compact(step.arguments)}) -> {answer}"
        elif step.text:
            yield f"{'agent' if isinstance(step, ModelStep) else 'user'}: {step.text}"


def _compact(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
