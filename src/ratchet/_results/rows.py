"""Reads one row of promptfoo's results."""

import re
from typing import Any

from ratchet._agent.steps import Transcript, is_amount
from ratchet._models.interface import Usage
from ratchet._promptfoo.grading import Check
from ratchet._results.identity import read_case
from ratchet._results.records import Case, Column, Row, Run, Status
from ratchet._secrets import redact

NO_CHECKS = "The case has no checks."

_ERROR = 2  # promptfoo's `failureReason` for a provider that failed.
_COUNTS = ("total", "prompt", "completion", "cached")
# promptfoo files these as ordinary failures. Each is matched against "type: reason".
_GRADER_FAULT = re.compile(
    r"""
    \S*:\ (Custom\ function\ threw\ error | (Python|Ruby)\ code\ execution\ failed
        | Error\ running\ (Python|Ruby)\ script | Scoring\ function\ error
        | Assertion\ aggregation\ error | Invalid\ regex\ pattern | Webhook\ error)
    | (not-)?similar\S*:\ (?!Similarity|Distance|None\ of\ the\ provided)
    | (not-)?context-faithfulness:\ (?!Faithfulness)
    | (?!javascript|python|ruby)\S+:\ (API\ (call\ )?error | Could\ not\ extract\ JSON)
    """,
    re.VERBOSE,
)


def read_run(row: Row, column: Column, case: Case | None = None) -> Run:
    response = row.get("response") or {}
    output = response.get("output")
    transcript = Transcript.from_json(output)
    grading = row.get("gradingResult") or {}
    parts = [part for part in grading.get("componentResults") or () if part]
    error = _why_invalid(row, grading, parts)
    if not (isinstance(row["id"], str) and (error or isinstance(row["success"], bool))):
        raise TypeError("a row's id or success is of the wrong kind")
    status: Status = "invalid" if error else "passed" if row["success"] else "failed"
    seconds: float | None
    if transcript:
        usage, cost, seconds = transcript.usage, transcript.cost, transcript.seconds
    else:
        usage, cost, seconds = (
            _usage(response),
            _amount(response.get("cost")),
            _seconds(row, response),
        )
    return Run(
        id=row["id"],
        column=column,
        case=case or read_case(row["testCase"], column.origin.folder),
        status=status,
        # promptfoo lists a set of assertions and then its members, which are the checks.
        checks=[_check(part) for part in parts if not part.get("componentResults")],
        error=error,
        output=output,
        transcript=transcript,
        usage=usage,
        seconds=seconds,
        cost=cost,
        critical_failures=[_check(p) for p in parts if not p["pass"] and _is_critical(p)],
        cached=bool(response.get("cached")),
        repeat=int(_amount(row.get("repeatIndex")) or 0),
    )


def _is_critical(part: Row) -> bool:
    return ((part.get("assertion") or {}).get("config") or {}).get("critical") is True


def _why_invalid(row: Row, grading: Row, parts: list[Row]) -> str | None:
    if row.get("failureReason") == _ERROR or not grading:
        return _first_line(str(row.get("error") or "The run was not graded."))
    for part in (*parts, grading):
        if not part["pass"] and _grader_failed(part):
            return f"A grader failed: {_first_line(str(part.get('reason') or ''))}"
    return None if parts else NO_CHECKS


def _grader_failed(part: Row) -> bool:
    said = f"{(part.get('assertion') or {}).get('type', '')}: {part.get('reason')}"
    return bool((part.get("metadata") or {}).get("graderError") or _GRADER_FAULT.match(said))


def _check(part: Row) -> Check:
    assertion = part.get("assertion") or {}
    name = assertion.get("metric") or assertion.get("type") or "check"
    score: Any = part.get("score")
    known = score if type(score) in (int, float) and abs(score) < 2**53 else None
    return Check(str(name), bool(part["pass"]), str(part.get("reason") or ""), known)


def _usage(response: Row) -> Usage | None:
    tokens = response.get("tokenUsage") or {}
    total, prompt, output, read = (int(_amount(tokens.get(name)) or 0) for name in _COUNTS)
    prompt = prompt or max(0, total - output)
    read = min(read, prompt)
    return Usage(input=prompt - read, cache_read=read, output=output) if prompt or output else None


def _seconds(row: Row, response: Row) -> float | None:
    """An answer replayed from promptfoo's cache has no time of its own."""
    milliseconds = _amount(row.get("latencyMs"))
    return None if milliseconds is None or response.get("cached") else milliseconds / 1000


def _amount(value: Any) -> float | None:
    """A provider may report anything. What is no amount is unknown."""
    return value if is_amount(value) else None


def _first_line(text: str) -> str:
    return redact(text).strip().partition("\n")[0]
