"""Whose fault an error is. It is the agent's unless it is a known outage or a broken check."""

import json
import re
from dataclasses import dataclass
from typing import Literal

from ratchet._results.records import Case, Row

NO_CHECKS = "The case has no checks."

_ERROR = 2  # promptfoo's `failureReason` for a run that ended in an error.
_REFUSED = (401, 402, 403, 429)
_OUTAGE = re.compile(
    r"""
    (answered|API\ error:|Error\ code:)\ (40[1-4]|408|429) | (API\ error:|Error\ code:)\ 5\d\d
    | ^(?!http)\S+\ (answered\ (5\d\d|with\ an\ error) | sent\ an\ unreadable\ reply | timed\ out\.)
    | API\ (call\ )?error(?!:\ 4) | API\ key | rate.?limit | overloaded | credit\ balance
    | cannot\ be\ reached | connection\ error | request\ timed\ out | fetch\ failed
    | ECONNRE | ENOTFOUND | EAI_AGAIN | API(Connection|Timeout)Error | InternalServerError
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CRASH = re.compile(
    r"The agent crashed|Evaluation timed out|(Error: )?Python (error|worker)"
    r"|(Error: )?Transform (failed|function)|(?s:.*)\n +at .*\bcallApi\b"
)
_THREW = re.compile(
    r"\S*: (Custom function threw error|(Python|Ruby) code execution failed"
    r"|Error running (Python|Ruby) script)"
)
_ON_THE_REPLY = re.compile(
    r"is not valid JSON|in JSON at|end of JSON|after JSON|Cannot read propert"
    r"|\b(Type|Key|Index|Attribute|Value|Assertion|Validation|JSONDecode)Error\b"
)
_NO_VERDICT = re.compile(
    r"""
    \S*:\ (Scoring\ function\ error | Assertion\ aggregation\ error | Invalid\ regex\ pattern
        | Webhook\ error)
    | (not-)?similar\S*:\ (?!Similarity|Distance|None\ of\ the\ provided)
    | (not-)?context-faithfulness:\ (?!Faithfulness)
    | (?!javascript|python|ruby)\S+:\ (API\ (call\ )?error | Could\ not\ extract\ JSON)
    """,
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Fault:
    reason: str
    whose: Literal["agent", "outside", "unclear"]
    """The agent's makes a failed run, and the others an invalid one."""


def fault_of(row: Row, parts: list[Row], case: Case) -> Fault | None:
    """`parts` are the results of the row's checks."""
    grading, status = row.get("gradingResult") or {}, http_status(row)
    if row.get("failureReason") == _ERROR or not grading:
        said = str(row.get("error") or "The run was not graded.")
        if status in _REFUSED or is_outage(said):
            return Fault(_first_line(said), "outside")
        return Fault(_first_line(said), "agent" if _CRASH.match(said) else "unclear")
    # promptfoo grades the body of an HTTP error as if it were the reply.
    if status >= 400 and not re.search(rf"\b{status}\b", json.dumps(case.assertions)):
        return Fault(
            f"The server answered {status}.", "outside" if status in _REFUSED else "unclear"
        )
    failed = [part for part in parts if not part["pass"] and not part.get("componentResults")]
    faults = [_of_check(part) for part in failed or [grading] if not part["pass"]]
    outranked = None in faults and case.threshold is None  # A check that failed settles the run.
    found = None if outranked else next(filter(None, faults), None)
    return found or (None if parts else Fault(NO_CHECKS, "outside"))


def is_outage(error: str) -> bool:
    return bool(_OUTAGE.search(_first_line(error)))


def http_status(row: Row) -> int:
    """0 where there is none."""
    http = ((row.get("response") or {}).get("metadata") or {}).get("http")
    status = http.get("status") if isinstance(http, dict) else 0
    return status if isinstance(status, int) else 0


def _of_check(part: Row) -> Fault | None:
    """promptfoo files a check that could not run as an ordinary failure."""
    reason = str(part.get("reason") or "")
    said = f"{(part.get('assertion') or {}).get('type', '')}: {reason}"
    told = f"A grader failed: {_first_line(reason)}"
    # With a list of values, `similar` drops the error of its embeddings, and scores exactly 0.
    no_embedding = reason.startswith("None of the provided values") and part.get("score") == 0
    if (part.get("metadata") or {}).get("graderError") or _NO_VERDICT.match(said) or no_embedding:
        return Fault(told, "outside")
    if not _THREW.match(said):
        return None
    if is_outage(reason):
        return Fault(told, "outside")
    return None if _ON_THE_REPLY.search(reason) else Fault(told, "unclear")


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
