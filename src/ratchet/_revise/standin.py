"""The stand-in as reviser. It knows no agent: it restates what the evidence in its request says."""

import json
from collections.abc import Iterator
from random import Random
from typing import Any

from ratchet._models.interface import Request, UserMessage
from ratchet._models.standin import Script

_MOST_LESSONS = 4
_HEADING = "## Lessons"


def player(request: Request, chance: Random) -> Script:
    first = request.messages[0]
    if not isinstance(first, UserMessage):
        return
    if not request.schema:  # It is asked for one lesson.
        yield first.text.partition("The rule is: ")[2].partition("\n")[0]
        return
    given = json.loads(first.text)
    instructions, evidence = given["instructions"], given["evidence"]
    if given["refused"]:
        why = f"The stand-in has one answer, and it was refused: {given['refused'][0]['reason']}"
        yield json.dumps({"status": "unchanged", "rationale": why, "edits": []})
    lessons = _lessons(instructions, evidence) if given["goal"] == "accuracy" else ()
    edits = list(lessons)[:_MOST_LESSONS]
    rationale = "The commonest failures break rules that the instructions do not state."
    if not edits:
        edits = list(_savings(instructions, evidence))
        rationale = "No failure points to a missing rule, and some calls serve no check."
    if not edits:
        rationale = "The instructions already state every rule that a failure broke."
    elif _HEADING not in instructions:
        edits[0]["new"] = f"\n{_HEADING}\n\n{edits[0]['new']}"
    status = "revised" if edits else "unchanged"
    yield json.dumps({"status": status, "rationale": rationale, "edits": edits})


def _lessons(instructions: str, evidence: Any) -> Iterator[dict[str, Any]]:
    for cause in evidence["causes"]:
        if (rule := cause["rule"]) and rule not in instructions:
            instructions += rule
            why = f"Failed runs of the check {cause['check']}: {cause['runs']}."
            yield {"old": "", "new": f"- {rule}", "why": why, "cases": cause["cases"]}


def _savings(instructions: str, evidence: Any) -> Iterator[dict[str, Any]]:
    for tool in evidence["tools"]:
        lesson = f"- Do not call {tool['name']}: nothing reads what it writes."
        if tool["role"] == "scratch" and lesson not in instructions:
            why = f"Calls that went to scratch work: {tool['calls']}."
            yield {"old": "", "new": lesson, "why": why, "cases": evidence["passing_cases"][:5]}
