"""A string as a file spells it. To rewrite it changes the spelling of the changed words alone."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple

BREAK = "\0"
"""Stands for a line break, until the literal gives it the file's ending and its indentation."""
_UNPRINTABLE = re.compile(r"[\0-\b\v-\x1f\x7f-\x9f\u2028\u2029\ufeff]")


class Atom(NamedTuple):
    source: str
    text: str
    """One character or one placeholder. Empty for quotes, comments and the like, which stay."""
    spell: Callable[[str], str]
    """How new text is written beside it."""


@dataclass(frozen=True, slots=True)
class Literal:
    start: int
    atoms: Sequence[Atom]
    indent: str | None = None
    """Of its lines, where a line break in the file is one in the text."""

    @property
    def end(self) -> int:
        return self.start + sum(len(atom.source) for atom in self.atoms)

    @property
    def text(self) -> str:
        return "".join(atom.text for atom in self.atoms).strip()

    @property
    def placeholders(self) -> list[str]:
        """The code within it, such as `{name}` in an f-string."""
        return sorted(atom.text for atom in self.atoms if len(atom.text) > 1)

    def respelt(self, text: str, newline: str) -> str:
        """Its source with other text. The caller must read that again, to see that it holds."""
        filled = [place for place, atom in enumerate(self.atoms) if atom.text.strip()]
        first, last = filled[0], filled[-1] + 1
        body = "".join(self._spliced(self.atoms[first:last], text.strip()))
        body = re.sub(rf"{BREAK}(?=[ \t]*[^\s{BREAK}])", BREAK + (self.indent or ""), body)
        head, tail = (
            "".join(atom.source for atom in margin)
            for margin in (self.atoms[:first], self.atoms[last:])
        )
        return head + body.replace(BREAK, newline) + tail

    def _spliced(self, atoms: Sequence[Atom], text: str) -> Iterator[str]:
        code = "|".join(map(re.escape, {*self.placeholders})) or "(?!)"
        word = re.compile(rf"{code}|\w+|.", re.DOTALL)
        old, new = word.findall(self.text), word.findall(text)
        changes = SequenceMatcher(a=old, b=new).get_opcodes()
        place = 0
        for change, old_start, old_end, new_start, new_end in changes:
            begin, left = place, sum(map(len, old[old_start:old_end]))
            while left > 0:
                left, place = left - len(atoms[place].text), place + 1
            if change == "equal":
                yield from map(self._kept, atoms[begin:place])
                continue
            gone = atoms[begin:place]
            lead = next((n for n, atom in enumerate(gone) if atom.text), 0)
            spell = (gone[lead] if gone else atoms[max(0, begin - 1)]).spell
            pieces = re.split(f"({code})", "".join(new[new_start:new_end]))
            yield from (atom.source for atom in gone[:lead])
            yield from (piece if n % 2 else spell(piece) for n, piece in enumerate(pieces))
            yield from (atom.source for atom in gone[lead:] if not atom.text)

    def _kept(self, atom: Atom) -> str:
        is_break = self.indent is not None and atom.text == "\n" and atom.source[0] in "\r\n"
        return BREAK if is_break else atom.source


def escaped(text: str) -> str:
    """With an escape for each character that a file cannot hold as it is."""
    return _UNPRINTABLE.sub(lambda found: rf"\u{ord(found[0]):04x}", text)


def line_break(indent: str) -> str:
    """A pattern for one, with the indentation of the line that follows."""
    return rf"\r?\n(?:{indent}(?=[ \t]*\S))?"
