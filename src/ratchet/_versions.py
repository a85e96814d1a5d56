"""Version files: their sections, their order and their names."""

import re
from pathlib import Path

NUMBERED = re.compile(r"(.+\.)?r\d+|baseline")
"""The stem of a version in a series, with the prefix that the series shares."""

_FENCE_OR_RULES = re.compile(r"^ {0,3}(?P<fence>`{3,}|~{3,})|^## Rules[ \t]*\r?$", re.MULTILINE)
_PYTHON_BLOCK = re.compile(r"\s*```python\b")


def split_rules(text: str) -> tuple[str, str]:
    """Split a version into what the model is sent and its `## Rules` section.

    That section starts with a Python block. Prose under the same heading, or the heading inside
    a code fence, is instructions like any other.
    """
    fence = ""
    for match in _FENCE_OR_RULES.finditer(text):
        if mark := match["fence"]:
            fence = "" if fence and mark.startswith(fence) else fence or mark
        elif not fence and _PYTHON_BLOCK.match(text, match.end()):
            return text[: match.start()], text[match.start() :]
    return text, ""


def age(name: str) -> tuple[bool, list[str | int]]:
    """A sort key for version names: baseline, r1, r2, ..., r10."""
    parts = re.split(r"(\d+)", name)
    return name != "baseline", [int(part) if part.isdecimal() else part for part in parts]


def family(path: Path) -> Path:
    """What the versions of one prompt have in common: the path of its `r0`."""
    numbered = NUMBERED.fullmatch(path.stem)
    prefix = (numbered[1] or "") if numbered else f"{path.stem}."
    return path.with_stem(f"{prefix}r0")


def next_path(parent: Path) -> Path:
    """Where the next version goes: `r3.md` after `r2.md`, `support.r1.txt` after `support.txt`."""
    prefix = family(parent).stem.removesuffix("0")
    sibling = re.compile(rf"{re.escape(prefix)}(\d+){re.escape(parent.suffix)}")
    taken = [int(m[1]) for path in parent.parent.iterdir() if (m := sibling.fullmatch(path.name))]
    return parent.with_stem(f"{prefix}{max(taken, default=0) + 1}")
