"""A change as hunks, of which any may be reverted."""

from collections.abc import Container
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from ratchet._files import MEGABYTE
from ratchet._secrets import scrub
from ratchet._terminal import clip, inert

_LONGEST_SHOWN = 600
_PROSE = (".md", ".txt")
"""Where each line that is added can stand without the others."""


@dataclass(frozen=True, slots=True)
class Hunk:
    file: str
    line: int
    """The first that it adds, or else the first that it removes, in the file that has it."""
    last_line: int
    removed: str
    added: str

    @property
    def place(self) -> str:
        span = f"-{self.last_line}" if self.last_line > self.line else ""
        return f"{self.file}:{self.line}{span}{'' if self.added else ' (removed)'}"


@dataclass(frozen=True)
class FileEdit:
    """One text, before and after. None is a file that is not there."""

    path: Path
    before: str | None
    after: str | None
    first_line: int = 1

    def hunks(self, name: str) -> list[Hunk]:
        old, new = self._lines
        found = []
        for a, b, c, d in self._spans:
            start, end = (c, d) if d > c else (a, b)
            texts = (
                clip(inert(scrub("".join(t).rstrip())), _LONGEST_SHOWN)
                for t in (old[a:b], new[c:d])
            )
            found.append(Hunk(name, start + self.first_line, end + self.first_line - 1, *texts))
        return found

    def with_only(self, applied: Container[int], first: int) -> str | None:
        """The hunks are numbered from `first`."""
        kept = [first + n in applied for n in range(len(self._spans))]
        if all(kept) or not any(kept):
            return self.after if all(kept) else self.before
        old, new = self._lines
        text = list(new)
        for keep, (a, b, c, d) in reversed(list(zip(kept, self._spans, strict=True))):
            text[c:d] = new[c:d] if keep else old[a:b]
        return "\n".join(line.removesuffix("\n") for line in text)

    @cached_property
    def _lines(self) -> tuple[list[str], list[str]]:
        before, after = (
            [] if text is None else [f"{line}\n" for line in text.split("\n")]
            for text in (self.before, self.after)
        )
        return before, after

    @cached_property
    def _spans(self) -> list[tuple[int, int, int, int]]:
        old, new = self._lines
        if len(self.before or "") + len(self.after or "") > MEGABYTE:
            return [(0, len(old), 0, len(new))]
        opcodes = SequenceMatcher(None, old, new, autojunk=len(new) > 2_000).get_opcodes()
        spans = []
        for kind, a, b, c, d in opcodes:
            if kind == "replace" and b - a == d - c:  # Lines that were edited one by one.
                spans += [(a + n, a + n + 1, c + n, c + n + 1) for n in range(b - a)]
            elif kind == "insert" and old and self.path.suffix in _PROSE:
                spans += [(a, a, n, n + 1) for n in range(c, d)]
            elif kind != "equal":
                spans.append((a, b, c, d))
        return spans
