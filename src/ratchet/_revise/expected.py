"""What a case's checks say that the reply must be, where they say so in plain values."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ratchet._results.records import Case

_VAR = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_PARTIAL = ("contains", "icontains", "contains-all", "icontains-all", "starts-with")


@dataclass(frozen=True, slots=True)
class Expected:
    text: str
    whole: bool
    """Whether it is all of the reply. Otherwise the reply must include it."""


def expected(case: Case, check: str | None = None) -> Expected | None:
    """By all of the case's checks, or by those with one name."""
    parts = []
    for assertion in case.assertions:
        kind, value = assertion.get("type"), _value(assertion, case)
        if value is None or check not in (None, assertion.get("metric") or kind):
            continue
        if kind == "equals" and _sees_the_reply(assertion):
            return Expected(as_written(value), whole=True)
        if kind in ("equals", *_PARTIAL):
            parts += value if isinstance(value, list) else [value]
    return Expected(", ".join(map(as_written, parts)), whole=False) if parts else None


def as_written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def answer_fields(case: Case) -> set[str]:
    """The vars that hold a check's value, as in `value: '{{label}}'`."""
    values = (as_written(assertion.get("value")) for assertion in case.assertions)
    return {found[1] for value in values if (found := _VAR.fullmatch(value))}


def _value(assertion: Mapping[str, Any], case: Case) -> Any:
    """None where promptfoo would load it or work it out."""
    value = assertion.get("value")
    if (found := _VAR.fullmatch(as_written(value))) and isinstance(case.input, Mapping):
        value = case.input.get(found[1])
    text = as_written(value)
    return None if not text or text.startswith(("file://", "package:")) or "{{" in text else value


def _sees_the_reply(assertion: Mapping[str, Any]) -> bool:
    """A transform picks a part of the reply, unless it is the one that case files add."""
    return "ratchet_format" in assertion.get("transform", "ratchet_format")
