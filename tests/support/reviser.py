"""Replies of a scripted reviser, and runs to show it."""

import json
from itertools import count

from ratchet import Check
from ratchet._results.records import Case, Column, Origin, Run

_NUMBERS = count()


def propose(*edits, status="revised"):
    made = [{"old": old, "new": new, "why": "It failed.", "cases": []} for old, new in edits]
    return json.dumps({"status": status, "rationale": "A reason.", "edits": made})


def append(line):
    return propose(("", line))


def given(request):
    """What a request to the Responses API asked of the reviser."""
    return json.loads(request["input"][-1]["content"])


def a_case(name, text="", holdout=False, critical=False):
    return Case(name, "", holdout, critical, {"message": text})


def a_run(case, failure=None, *, text="", output="", usage=None, error=None):
    return Run(
        id=str(next(_NUMBERS)),
        column=Column("prompt", "provider", text, Origin("", ())),
        case=case,
        status="invalid" if error else "failed" if failure else "passed",
        checks=[Check("check", not failure, failure or "")],
        error=error,
        output=output,
        transcript=None,
        usage=usage,
        seconds=None,
        cost=None,
    )
