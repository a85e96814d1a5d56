"""From a cell that states a check to promptfoo's assertions."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeAlias

from ratchet._cases.names import Kind

Assertion: TypeAlias = dict[str, Any]

LOADED = ("file://", "package:")
"""promptfoo takes text that starts so for the name of something to load."""

_REPLY = "output?.ratchet_format ? output.summary : output"
"""A transcript holds the customer's words too, and a check is about the reply alone."""
_TYPED = re.compile(
    r"(?P<type>(not-)?(i?contains(-[a-z]+)?|equals|regex|starts-with|is-[a-z-]+|llm-rubric"
    r"|factuality|similar|levenshtein|latency|cost|javascript|python))"
    r"(\((?P<threshold>\d+(\.\d+)?)\))?(:(?P<value>.*))?",
    re.DOTALL,
)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def assertions(kind: Kind, cell: Any) -> Iterator[Assertion]:
    """Raises ValueError for a cell that cannot be one."""
    for value in cell if isinstance(cell, list) and kind != "equals" else [cell]:
        if as_text(value).strip():
            yield _on_reply(_assertion(kind, value))
            if kind == "contains" and (pattern := _whole_numbers(as_text(value).strip())):
                yield _on_reply({"type": "regex", "value": pattern, "metric": "icontains"})


def _assertion(kind: Kind, value: Any) -> Assertion:
    text = as_text(value).strip()
    if isinstance(value, dict) and kind == "assert" and "type" in value:
        return value
    if isinstance(value, dict | list):
        if kind != "equals":
            raise ValueError(
                f"{text[:40]} is not a check. Give text, JSON under `equals`, "
                "or an assertion with a `type` under `assert`."
            )
        return {"type": "equals", "value": value}
    loaded = text.startswith(LOADED)
    match kind:
        case "contains" | "not_contains":
            name = "icontains" if kind == "contains" else "not-icontains"
            return {"type": name, "value": text.capitalize() if loaded else text}
        case "equals" if loaded:
            return {"type": "regex", "value": f"^{re.escape(text)}$"}
        case "equals":
            return {"type": "equals", "value": text}
        case "regex":
            return {"type": "regex", "value": f"(?:{text})" if loaded else text}
        case "rubric":
            return {"type": "llm-rubric", "value": f" {text}" if loaded else text}
    return _typed(text)


def _whole_numbers(text: str) -> str | None:
    """Where the text starts or ends with a digit: 7 is not in 17 or 7.5, though it is in 7.00."""
    before = r"(?<!\d)(?<!\d[.,])" if text[0].isdecimal() else ""
    after = r"(?!\d|[.,]0*[1-9]|,000)" if text[-1].isdecimal() else ""
    letters = (f"[{c.lower()}{c.upper()}]" if c.isalpha() else re.escape(c) for c in text)
    return f"{before}{''.join(letters)}{after}" if before or after else None


def _typed(text: str) -> Assertion:
    """promptfoo's own short form, `type: value`, in which anything else must be equalled."""
    if not (found := _TYPED.fullmatch(text)):
        if re.match(r"file://|[a-z-]+(\([\d.]+\))?:", text):
            raise ValueError(
                f"{text[:40]!r} is not a check that can be read here. "
                "Put it under `equals` if it is text, or else under `assert` in a YAML file."
            )
        return {"type": "equals", "value": text}
    value = {"value": found["value"].strip()} if found["value"] else {}
    threshold = {"threshold": float(found["threshold"])} if found["threshold"] else {}
    return {"type": found["type"], **value, **threshold}


def _on_reply(assertion: Assertion) -> Assertion:
    if "assert" in assertion:
        return {**assertion, "assert": list(assertions("assert", assertion["assert"]))}
    if "grader" in (assertion.get("config") or {}):
        return assertion
    return {"transform": _REPLY, **assertion}
