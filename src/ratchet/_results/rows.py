"""Reads one row of promptfoo's results."""

import json
from collections.abc import Iterator
from typing import Any

from ratchet._agent.steps import RECORDED, Transcript, is_amount
from ratchet._models.interface import Usage
from ratchet._promptfoo.grading import Check
from ratchet._results.errors import fault_of
from ratchet._results.identity import read_case
from ratchet._results.records import Case, Column, Row, Run, Status
from ratchet._secrets import redact

CRASH = "run"
"""The name of the check that a run fails if the agent crashed."""

_MEASURES = ("cost", "latency", "levenshtein")
"""A lower figure is better for these."""
_COUNTS = ("total", "prompt", "completion", "cached")


def read_run(row: Row, column: Column, case: Case | None = None) -> Run:
    response = row.get("response") or {}
    output = response.get("output")
    transcript = Transcript.from_json(output)
    grading = row.get("gradingResult") or {}
    parts = [part for part in grading.get("componentResults") or () if part]
    case = case or read_case(row["testCase"], column.origin.folder)
    fault = fault_of(row, parts, case)
    if not (isinstance(row["id"], str) and (fault or isinstance(row["success"], bool))):
        raise TypeError("a row's id or success is of the wrong kind")
    # promptfoo lists a set of assertions and then its members, which are the checks.
    checks = [_check(part) for part in parts if not part.get("componentResults")]
    status: Status = "passed" if not fault and row["success"] else "failed"
    if fault and fault.whose == "agent":
        checks.append(Check(CRASH, False, fault.reason))
    elif fault:
        status = "invalid"
    seconds: float | None
    if transcript:
        usage, cost, seconds = transcript.usage, transcript.cost, transcript.seconds
    else:
        usage, cost, seconds = (
            _usage(response),
            _amount(response.get("cost")),
            _seconds(row, response),
        )
        transcript = _recorded(response)
    return Run(
        id=row["id"],
        column=column,
        case=case,
        status=status,
        checks=checks,
        error=redact(fault.reason) if fault and status == "invalid" else None,
        erred=bool(fault and fault.whose == "unclear"),
        output=output,
        transcript=transcript,
        usage=usage,
        seconds=seconds,
        cost=cost,
        critical_failures=list(_critical_failures(parts, case)),
        shortfalls=_shortfalls(grading, parts, case) if status == "failed" else (),
        cached=bool(response.get("cached")),
        judge_cost=_amount(row.get("judgeCost", None if _judge_tokens(grading) else 0)),
        repeat=int(_amount(row.get("repeatIndex")) or 0),
    )


def was_redacted(row: Row) -> bool:
    """Whether a secret was taken out of the reply, after it was graded."""
    return bool(((row.get("response") or {}).get("metadata") or {}).get("secretHidden"))


def _recorded(response: Row) -> Transcript | None:
    text = (response.get("metadata") or {}).get(RECORDED)
    return Transcript.from_json(json.loads(text)) if isinstance(text, str) else None


def _with_assertions(parts: list[Row], case: Case) -> Iterator[tuple[Row, Row]]:
    """The result of a set does not repeat its assertion, so that is found by its place."""
    sets = (assertion for assertion in case.assertions if assertion.get("type") == "assert-set")
    for part in parts:
        is_set = part.get("componentResults") and not part.get("assertion")
        yield part, next(sets, {}) if is_set else part.get("assertion") or {}


def _critical_failures(parts: list[Row], case: Case) -> Iterator[Check]:
    for part, assertion in _with_assertions(parts, case):
        is_critical = (assertion.get("config") or {}).get("critical") is True
        if is_critical and not (check := _check(part)).passed:
            yield check


def _shortfalls(grading: Row, parts: list[Row], case: Case) -> list[tuple[float, float]]:
    sets = [pair for pair in _with_assertions(parts, case) if pair[0].get("componentResults")]
    pairs = [(part.get("score"), assertion.get("threshold")) for part, assertion in sets]
    known = (map(_amount, pair) for pair in [(grading.get("score"), case.threshold), *pairs])
    return [(score, bar) for score, bar in known if score is not None and bar and score < bar]


def _check(part: Row) -> Check:
    assertion = part.get("assertion") or {}
    name = assertion.get("metric") or assertion.get("type") or "check"
    score: Any = part.get("score")
    known = score if type(score) in (int, float) and abs(score) < 2**53 else None
    passed = bool(part["pass"])
    if (
        assertion.get("weight") == 0
        and known is not None
        and assertion.get("type") not in _MEASURES
    ):
        # promptfoo passes a check that has no weight, so only its score shows that it failed.
        passed = known >= assertion["threshold"] if assertion.get("threshold") else known > 0
    return Check(str(name), passed, str(part.get("reason") or ""), known)


def _judge_tokens(grading: Row) -> float | None:
    return _amount((grading.get("tokensUsed") or {}).get("total"))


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
