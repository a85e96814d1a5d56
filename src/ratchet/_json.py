"""JSON from outside, held to what every part of Ratchet and promptfoo can carry."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

DEEPEST = 100
"""Levels of nesting."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_LARGEST_EXACT = 2**53  # In JavaScript, which every run passes through.


def parse(text: str) -> Any:
    """Raises ValueError. A number that cannot be kept, such as 1e999, stays text."""
    try:
        return mended(json.loads(text, parse_constant=str, parse_float=_float, parse_int=_int))
    except RecursionError:
        raise ValueError(f"it is nested more than {DEEPEST} levels deep") from None


def mended(value: Any, edit: Callable[[str], str] = str, room: int = DEEPEST) -> Any:
    """The value with `edit` applied to its text, and U+FFFD for each half of a character."""
    if isinstance(value, str):
        return edit(_SURROGATE.sub("\ufffd", value))
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if not isinstance(value, list | dict):
        return value
    if not room:
        raise ValueError(f"it is nested more than {DEEPEST} levels deep")
    if isinstance(value, list):
        return [mended(item, edit, room - 1) for item in value]
    return {mended(key, edit): mended(item, edit, room - 1) for key, item in value.items()}


def _float(text: str) -> float | str:
    return value if math.isfinite(value := float(text)) else text


def _int(text: str) -> int | str:
    return int(text) if abs(float(text)) <= _LARGEST_EXACT else text


def leaves(value: object) -> Iterator[str]:
    """Each value but null, at any depth, as text."""
    if isinstance(value, Mapping | list):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(part)
    elif value is not None:
        yield str(value)
