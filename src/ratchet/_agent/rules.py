"""Lets an agent act by its version's rules. A version that has none never loads the sandbox."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ratchet import _json
from ratchet._agent.steps import Step, ToolStep
from ratchet._terminal import clip

if TYPE_CHECKING:
    from ratchet._agent.loop import Episode
    from ratchet._rules.sandbox import Ruling

REFUSED = "Refused by the guard"
"""Starts what the model is told, in place of the tool's result."""

_ERROR = re.compile(rf"\s*(?:error\b|an error occurred|exception\b|{REFUSED})", re.IGNORECASE)
_LONGEST_REASON = 500


def apply_rules(episode: "Episode", situation: Any) -> "Ruling | None":
    """The first rule that answers, with its answer, or None where the model must be asked."""
    return _first_ruling(episode.rules, situation) if episode.rules else None


def refusal(
    rules: str, name: str, arguments: Mapping[str, Any], steps: Sequence[Step]
) -> str | None:
    """What the model is told, if a guard in a `## Rules` section refuses its call."""
    if not rules:
        return None
    ruling = _first_ruling(rules, {"name": name, "arguments": arguments}, list(map(as_seen, steps)))
    if not ruling:
        return None
    return f"{REFUSED} {ruling.rule.name}: {clip(str(ruling.answer), _LONGEST_REASON)}"


def as_seen(step: Step) -> dict[str, Any]:
    """A step as a guard gets it, the same from a live run as from a log.

    A log has each result as text, and most have no other mark of an error.
    """
    if not isinstance(step, ToolStep):
        return {"kind": step.kind, "text": str(step.text)}
    result, error = step.result, step.error
    with suppress(ValueError):
        result = _json.parse(result) if isinstance(result, str) else result
    if isinstance(result, str) and _ERROR.match(result):
        result, error = None, result
    elif isinstance(result, dict) and result.get("error"):
        error, result = str(result["error"]), None
    arguments = step.arguments if isinstance(step.arguments, dict) else {}
    seen = {"name": step.name, "arguments": arguments, "result": result, "error": error}
    return {"kind": "tool", **seen}


def _first_ruling(rules: str, *arguments: Any) -> "Ruling | None":
    from ratchet._rules.sandbox import first_ruling

    return first_ruling(rules, *arguments)
