"""What changed between two versions, and the reasons that the history gives."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from ratchet._errors import InputError
from ratchet._files import digest, read_text
from ratchet._revise import history
from ratchet._revise.parent import plain
from ratchet._revise.proposal import Edit
from ratchet._secrets import scrub

_CONTEXT = 2
_WORD = re.compile(r"\w+|\W")
_MOST_WORDS = 2_000
"""In a line that is compared word by word, which takes quadratic time."""


@dataclass(frozen=True, slots=True)
class Line:
    kind: Literal["same", "added", "removed", "gap"]
    parts: Sequence[tuple[str, bool]] = ()
    """Its text, and whether each part is one that changed within the line."""
    edits: Sequence[Edit] = ()
    """Those that end on this line."""


@dataclass(frozen=True, slots=True)
class TextChange:
    before: str
    after: str
    """The labels."""
    lines: Sequence[Line]
    attempts: Sequence[history.Attempt]
    """The revisions that made it."""
    problem: str | None
    """Why the history could not be read."""

    def count(self, kind: str) -> int:
        return sum(line.kind == kind for line in self.lines)


def change(labels: tuple[str, str], before: str, after: str, project: Path) -> TextChange:
    try:
        attempts, problem = _attempts(before, after, project), None
    except InputError as error:  # It costs the page its reasons, and no more.
        attempts, problem = [], str(error)
    lines = list(_lines(*(scrub(plain(text)).splitlines() for text in (before, after))))
    edits = [edit for attempt in attempts for edit in attempt.edits]
    return TextChange(*labels, _annotated(lines, edits), attempts, problem)


def _attempts(before: str, after: str, project: Path) -> list[history.Attempt]:
    """The chain of revisions that led from one text to the other, by their recorded hashes."""
    written = [a for a in history.read(project) if a.status in ("revised", "unconfirmed")]
    chain: list[history.Attempt] = []
    wanted = _hashes(after)
    while made := [a for a in written if a not in chain and _result(a, project) & wanted]:
        chain.insert(0, made[-1])
        if made[-1].parent_sha256 in _hashes(before):
            return chain
        wanted = {made[-1].parent_sha256}
    return []


def _result(attempt: history.Attempt, project: Path) -> set[str]:
    """A record in format 1 has no hash of its result, but names the file that it wrote."""
    if attempt.result_sha256:
        return {attempt.result_sha256}
    with suppress(InputError):
        return _hashes(read_text(project / str(attempt.version)))
    return set()


def _hashes(text: str) -> set[str]:
    """promptfoo trims some prompts, so a text is known with and without its last line break."""
    return set(map(digest, (text.replace("\r\n", "\n"), plain(text), f"{plain(text)}\n")))


def _lines(old: list[str], new: list[str]) -> Iterator[Line]:
    for place, hunk in enumerate(SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT)):
        if place or hunk[0][1]:
            yield Line("gap")
        for tag, a, b, c, d in hunk:
            if tag == "equal":
                yield from (Line("same", [(text, False)]) for text in old[a:b])
            else:
                pairs = [_words(*two) for two in zip_longest(old[a:b], new[c:d], fillvalue="")]
                yield from (Line("removed", parts) for parts, _ in pairs[: b - a])
                yield from (Line("added", parts) for _, parts in pairs[: d - c])


def _words(old: str, new: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """The parts of a line and of its replacement. Unlike lines are left whole."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    matcher = SequenceMatcher(None, before, after)
    if max(len(before), len(after)) > _MOST_WORDS or matcher.ratio() < 0.6:
        return [(old, False)], [(new, False)]
    codes = matcher.get_opcodes()
    return (
        [("".join(before[a:b]), tag != "equal") for tag, a, b, _, _ in codes if a < b],
        [("".join(after[c:d]), tag != "equal") for tag, _, _, c, d in codes if c < d],
    )


def _annotated(lines: list[Line], edits: Sequence[Edit]) -> list[Line]:
    """Put each edit under the last line that it added, or else removed."""
    texts = ["".join(text for text, _ in line.parts) for line in lines]
    placed: dict[int, list[Edit]] = {}
    for edit in edits:
        kind = "added" if edit.new.strip() else "removed"
        pieces = filter(None, map(str.strip, (edit.new.strip() or edit.old).splitlines()[::-1]))
        places = (
            place
            for piece in pieces
            for place, line in enumerate(lines)
            if line.kind == kind and piece in texts[place]
        )
        if (place := next(places, None)) is not None:
            placed.setdefault(place, []).append(edit)
    return [replace(line, edits=placed.get(n, ())) for n, line in enumerate(lines)]
