"""The stand-in as reviser and as reflector. It knows no agent, and only restates its request."""

import json
from collections.abc import Iterator
from random import Random
from typing import Any

from ratchet._models.interface import Request, UserMessage
from ratchet._models.standin import Script
from ratchet._revise.placing import LESSONS

_MOST_LESSONS = 4


def player(request: Request, chance: Random) -> Script:
    first = request.messages[0]
    if not isinstance(first, UserMessage):
        return
    if not request.schema:  # It is asked for one lesson.
        yield first.text.partition("The rule is: ")[2].partition("\n")[0]
    elif answer := _answer(json.loads(first.text)):
        yield json.dumps(answer)


def _answer(given: Any) -> dict[str, Any] | None:
    match given:
        case {"evidence": _}:
            return _revision(given)
        case {"failures": _}:
            return {"reasoning": "The stand-in writes no code.", "code": "", "replaces": ""}
        case {"function": _}:
            return {"code": ""}
        case {"lesson": _}:
            return {"objection": "It rests on a single failure.", "verdict": "keep"}
        case {"lessons": pair}:
            ranked = sorted(pair, key=lambda each: -each["record"])
            trusted = [ranked[0], *(each for each in ranked[1:] if each["record"] > 0)]
            return _as_lesson(" ".join(dict.fromkeys(each["lesson"] for each in trusted)))
        case {"principle": principle}:
            return _as_lesson(principle)
        case {"run": run}:
            return _as_lesson(f"When a run goes like {run}, do the same again")
    return None


def _as_lesson(sentence: str) -> dict[str, Any]:
    condition, _, action = sentence.partition(", ")
    return {"when": condition, "then": action}


def _revision(given: Any) -> dict[str, Any]:
    instructions, evidence = given["instructions"], given["evidence"]
    if given["refused"]:
        why = f"The stand-in has one answer, and it was refused: {given['refused'][0]['reason']}"
        return {"status": "unchanged", "rationale": why, "edits": []}
    lessons = _lessons(instructions, evidence) if given["goal"] == "accuracy" else ()
    edits = list(lessons)[:_MOST_LESSONS]
    rationale = "The commonest failures break rules that the instructions do not state."
    if not edits:
        edits = list(_savings(instructions, evidence))
        rationale = "No failure points to a missing rule, and some calls serve no check."
    if not edits:
        rationale = "The instructions already state every rule that a failure broke."
    elif LESSONS not in instructions:
        edits[0]["new"] = f"\n{LESSONS}\n\n{edits[0]['new']}"
    status = "revised" if edits else "unchanged"
    return {"status": status, "rationale": rationale, "edits": edits}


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
