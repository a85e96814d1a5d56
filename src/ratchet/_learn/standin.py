"""The stand-in as reflector. It knows no agent: it restates its request, and writes no code."""

import json
from random import Random

from ratchet._models.interface import Request, UserMessage
from ratchet._models.standin import Script


def player(request: Request, chance: Random) -> Script:
    first = request.messages[0]
    if not isinstance(first, UserMessage):
        return
    match json.loads(first.text):
        case {"function": _}:
            yield json.dumps({"code": ""})
        case {"lesson": _}:
            yield json.dumps({"objection": "It rests on a single failure.", "verdict": "keep"})
        case {"lessons": pair}:
            ranked = sorted(pair, key=lambda each: -each["record"])
            trusted = [ranked[0], *(each for each in ranked[1:] if each["record"] > 0)]
            yield _as_lesson(" ".join(dict.fromkeys(each["lesson"] for each in trusted)))
        case {"principle": principle}:
            yield _as_lesson(principle)
        case {"run": run}:
            yield _as_lesson(f"When a run goes like {run}, do the same again")


def _as_lesson(sentence: str) -> str:
    condition, _, action = sentence.partition(", ")
    return json.dumps({"when": condition, "then": action})
