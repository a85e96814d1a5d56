"""One piece of text in a file. It is read, and written back, by the rules of that kind of file."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from inspect import cleandoc
from pathlib import Path
from typing import Self

from ratchet._errors import InputError
from ratchet._files import MEGABYTE, read_text
from ratchet._parts import data
from ratchet._parts.literal import BREAK, Atom, Literal
from ratchet._terminal import listing

CODE = (".py", ".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx")
DATA = (".json", ".yaml", ".yml")
PROSE = (
    *(".md", ".mdc", ".markdown", ".txt", ".text", ".rst", ".prompt", ".xml", ""),
    *(".j2", ".jinja", ".jinja2", ".njk"),
)
"""Any other file may be a program, and a model may not write one."""
SEPARATOR = re.compile(r"^\s*---\s*$", re.MULTILINE)
"""Between the prompts of a .txt file."""
LARGEST = 100 * MEGABYTE

_FIELD = re.compile(r"(?<![{$])\{\w+\}(?!\})")
_BRACES = re.compile(r"\{[^{}]*\}|[{}]")
_LOADED = ("file://", "package:", "exec:")


@dataclass(frozen=True, slots=True)
class Part:
    path: Path
    name: str
    """Empty for a whole file."""
    text: str
    """With plain line feeds, whichever ending the file has."""

    @classmethod
    def read(cls, path: Path, name: str = "") -> Self:
        source = read_text(path, LARGEST if name else MEGABYTE)
        if name:
            return cls(path, name, _locate(source, path, name).text)
        if path.suffix in CODE:
            raise InputError(f"{path.name} is code, so name one string. {_choices(source, path)}")
        if path.suffix not in (*PROSE, *DATA) or source.startswith("#!"):
            raise InputError(f"{path.name} may be a program, and a model may not write one.")
        return cls(path, name, source.replace("\r\n", "\n"))

    @classmethod
    def named(cls, given: str, *folders: Path) -> Self:
        """`FILE` or `FILE:NAME`, in the first of the folders that has the file."""
        file, colon, name = given.rpartition(":")
        for folder in folders:
            for path, within in ((folder / given, ""), (folder / file, name))[: 1 + len(colon)]:
                if path.is_file():
                    return cls.read(path.resolve(), within)
        raise InputError(f"There is no file {file or given}, for the part {given}.")

    def label(self, folder: Path = Path()) -> str:
        return os.path.relpath(self.path, folder) + (f":{self.name}" if self.name else "")

    def written(self, source: str, text: str) -> str:
        """The file with other text in this part. Raises ValueError, with the reason."""
        newline = "\r\n" if "\r\n" in source else "\n"
        if not self.name:
            return text.replace("\n", newline)
        old = _locate(source, self.path, self.name)
        if old.text != self.text:
            raise InputError(f"{self.label()} was edited while Ratchet was revising it.")
        _check(old, text)
        for spelt in self._spellings(old, text, newline):
            after = source[: old.start] + spelt + source[old.end :]
            with suppress(InputError):
                new = _locate(after, self.path, self.name)
                rest = after[new.end :].lstrip()
                alone = new.start == old.start and rest == source[old.end :].lstrip()
                same = cleandoc(new.text) == cleandoc(text.strip())
                if alone and same and new.placeholders == old.placeholders:
                    return after
        raise ValueError("cannot be written in its place as plain text")

    def _spellings(self, old: Literal, text: str, newline: str) -> Iterator[str]:
        """Some text does not fit some styles of YAML, and double quotes take any."""
        respelt = old.respelt(text, newline)
        was_plain = self.path.suffix in DATA and not old.atoms[0].source
        if not (was_plain and "\n" in text):
            yield respelt
        if self.path.suffix in DATA:
            ending = respelt[len(respelt.rstrip()) :]
            yield data.quoted(text.strip()) + ending


def names(source: str, path: Path) -> list[str]:
    """Of the strings in a file. In code, those of the prompts if there are any."""
    with suppress(ValueError):
        if path.suffix in CODE:
            from ratchet._parts.code import prompts, strings

            return [s.name for s in prompts(source, path.suffix) or strings(source, path.suffix)]
        if path.suffix in DATA:
            return list(data.scalars(source, path.suffix))
        return list(_sections(source)) if path.suffix == ".txt" else []
    return []


def _check(old: Literal, text: str) -> None:
    """Code may fill a string in later, as `format` does, and then each brace counts."""
    if any(text.count(code) != old.text.count(code) for code in old.placeholders):
        raise ValueError(f"must keep each of {listing(old.placeholders)}, as often as it has it")
    is_template = not old.placeholders and _FIELD.search(old.text)
    if is_template and Counter(_BRACES.findall(text)) != Counter(_BRACES.findall(old.text)):
        raise ValueError("is a template, so its braces must stay as they are")
    if text.strip().startswith(_LOADED) and not old.text.startswith(_LOADED):
        raise ValueError("may not name a file to load")


def _locate(source: str, path: Path, name: str) -> Literal:
    found: list[Literal] = []
    try:
        if path.suffix in CODE:
            from ratchet._parts.code import strings

            found = [each.literal for each in strings(source, path.suffix) if each.name == name]
        elif path.suffix in DATA and (node := data.scalars(source, path.suffix).get(name)):
            found = [data.literal(node, source)]
        elif path.suffix == ".txt" and (section := _sections(source).get(name)):
            found = [section]
    except ValueError as error:
        raise InputError(f"Cannot read {path.name}: {error}.") from None
    if len({literal.start for literal in found}) > 1:
        raise InputError(f"{path.name} has several strings named {name}. Rename one.")
    if not found:
        raise InputError(f"{path.name} has no text named {name}. {_choices(source, path)}")
    return found[0]


def _choices(source: str, path: Path) -> str:
    found = names(source, path)
    return f"It has: {listing([f'{path.name}:{n}' for n in found], 12)}." if found else ""


def _sections(source: str) -> dict[str, Literal]:
    """The prompts of a file with `---` lines, numbered from 1."""

    def spell(text: str) -> str:
        return text.replace("\n", BREAK)

    edges = [0, *(edge for line in SEPARATOR.finditer(source) for edge in line.span()), len(source)]
    sections = (
        Literal(start, [Atom(c, c[-1], spell) for c in re.findall(r"\r?\n|.", source[start:end])])
        for start, end in zip(edges[::2], edges[1::2], strict=True)
    )
    return {str(n): s for n, s in enumerate((s for s in sections if s.text), 1)}
