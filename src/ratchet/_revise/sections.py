"""Several parts as one text, which is how a reviser reads and edits them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ratchet._revise.parent import parsed

SEVERAL = ".parts"
"""The form of such a text."""

_HEADING = re.compile(r"^<!-- part: (.*) -->$", re.MULTILINE)


class Section(NamedTuple):
    name: str
    text: str


def joined(parts: Iterable[Section]) -> str:
    return "\n".join(f"<!-- part: {name} -->\n{text.strip()}\n" for name, text in parts)


def sections(text: str) -> list[Section]:
    """None at all, unless the text starts with a heading."""
    before, *found = _HEADING.split(text)
    names, texts = ([], []) if before else (found[::2], found[1::2])
    return [Section(name, text.strip()) for name, text in zip(names, texts, strict=True)]


def form_of(text: str) -> str:
    """Of one part. A chat prompt must stay a list of messages."""
    for suffix in (".json", ".yaml"):
        match parsed(text, suffix):
            case [{"role": _}, *_]:
                return suffix
    return ".md"
