"""The version that a revision starts from, where that is one file."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import yaml

from ratchet._errors import InputError
from ratchet._files import create_if_absent, read_text
from ratchet._results.records import Column, Results
from ratchet._versions import age, family, next_path
from ratchet._yaml import past_limits

PARSERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".yaml": yaml.safe_load,
    ".yml": yaml.safe_load,
}
PLAIN_FILES = (".md", ".txt", ".j2")


@dataclass(frozen=True, slots=True)
class Parent:
    project: Path
    path: Path
    text: str
    """With plain line feeds, whichever ending the file has."""
    newline: str

    @classmethod
    def read(cls, project: Path, path: Path) -> Self:
        text = read_text(path)
        return cls(project, path, text.replace("\r\n", "\n"), "\r\n" if "\r\n" in text else "\n")

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.project)).as_posix()

    def loaded(self, text: str) -> str:
        """What promptfoo would make of a child of this version."""
        newline = "\n" if self.path.suffix == ".txt" else self.newline
        return as_loaded(text.replace("\n", newline), self.path.suffix)

    def as_saved(self, text: str) -> str:
        return text.replace("\n", self.newline)

    def write_once(self, text: str, out: Path | None) -> Path:
        """Like `write`, unless `out`, or else a version beside this one, holds just this text."""
        beside = (p for p in sorted(self.path.parent.iterdir()) if family(p) == family(self.path))
        places, content = [out] if out else beside, self.as_saved(text).encode()
        same = (path for path in places if path.is_file() and path.read_bytes() == content)
        return next(same, None) or self.write(text, out)

    def write(self, text: str, out: Path | None) -> Path:
        """Write a child of this version. A name that another command takes first is passed over."""
        path = out or next_path(self.path)
        while not create_if_absent(path, self.as_saved(text)):
            path = next_path(self.path)
        return path


def check_free(out: Path | None) -> None:
    if out and os.path.lexists(out):
        raise InputError(f"{out} exists, and no version is ever overwritten. Name another file.")


def parsed(text: str, suffix: str) -> object:
    """What a JSON or YAML prompt holds. None for any other file, and for a broken one."""
    with suppress(AttributeError, KeyError, ValueError, RecursionError, yaml.YAMLError):
        if suffix in PARSERS and not past_limits(text):
            return PARSERS[suffix](text)
    return None


def as_loaded(text: str, suffix: str) -> str:
    """The text that promptfoo makes of a prompt file."""
    if (value := parsed(text, suffix)) is not None:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return text.strip() if suffix == ".txt" else text


def choose(results: Results, agents: Sequence[Sequence[Column]], name: str | None) -> Column:
    """The named column, or else the newest version where there is only one agent."""
    if name is not None:
        return results.find(name)
    newest = [max(group, key=lambda column: age(Path(column.prompt).stem)) for group in agents]
    if len(newest) > 1:
        choices = " or ".join(f"--from {results.label(column)}" for column in newest)
        raise InputError(f"There are several agents. Choose one: {choices}")
    return newest[0]


def plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").strip()
