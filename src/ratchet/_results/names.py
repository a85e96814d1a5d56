"""Names for cases and prompts that have none of their own: the words that tell them apart."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from os.path import commonprefix
from typing import Any

from ratchet._secrets import redact

LONGEST = 40

_NUMBERED = re.compile(r"Row #\d+")
"""What promptfoo describes each row of a CSV file as."""


def telling(texts: Sequence[str], most: int = LONGEST) -> list[str]:
    """Each text's start, or else the place where it parts from the text that is most like it."""
    plain = redact([" ".join(text.split()) for text in texts])
    shared: dict[str, int] = {}
    for pair in pairwise(sorted(set(plain))):
        length = len(commonprefix(pair))  # noqa: RUF071
        shared |= {text: max(length, shared.get(text, 0)) for text in pair}
    return [_excerpt(text, shared.get(text, 0), most) for text in plain]


def hints(cases: Sequence[tuple[str, Any]]) -> list[str]:
    """From each case's description and input: the description if it is its own, else the input."""
    described = Counter(description for description, _ in cases)
    fields: dict[str, set[str]] = {}
    for _, given in cases:
        for name, value in given.items() if isinstance(given, Mapping) else ():
            fields.setdefault(name, set()).add(str(value))

    def hint(description: str, given: Any) -> str:
        if description and described[description] == 1 and not _NUMBERED.fullmatch(description):
            return description
        if not isinstance(given, Mapping):
            return str(given)
        varying = [name for name in given if len(fields[name]) > 1] or list(given)
        varying.sort(key=lambda name: -len(fields[name]))
        return ", ".join(str(given[name]) for name in varying) or description

    return telling([hint(*case) for case in cases])


def _excerpt(text: str, shared: int, most: int) -> str:
    if len(text) > most and shared > most * 2 // 3:
        start = min(shared - most // 4, len(text) - most + 3)
        space = text.find(" ", start - 1, shared)
        text = f"...{text[start if space < 0 else space + 1 :]}"
    if len(text) <= most:
        return text
    space = text.rfind(" ", most * 2 // 3, most - 2)
    return f"{text[: most - 3 if space < 0 else space]}..."
