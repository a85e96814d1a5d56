"""A project's own settings: `metadata.ratchet` in its promptfoo config."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

from ratchet._errors import InputError
from ratchet._files import MEGABYTE, read_text
from ratchet._yaml import read_yaml

LARGEST_CONFIG = 100 * MEGABYTE

_DECLARATIVE = (".yaml", ".yml", ".json")
_KINDS = {
    "prepare": "a command",
    "serve": "a command",
    "shared": "a list of patterns",
    "ignore": "a list of patterns",
    "parts": "a list, each FILE or FILE:NAME",
    "margin": "a number of points, from 0 to 100",
}


@dataclass(frozen=True, slots=True)
class ProjectSettings:
    """Commands run at the repository's root, and patterns start there."""

    prepare: str | None = None
    """Run in each side's tree, before its first run."""
    serve: str | None = None
    """Started for each side, on a $PORT of its own."""
    shared: Sequence[str] = ()
    """Ignored files that both sides may use as they are."""
    ignore: Sequence[str] = ()
    """Changes that need no run."""
    margin: float | None = None
    parts: Sequence[str] = ()
    """The text to revise."""

    @classmethod
    def of(cls, given: object, config: Path) -> "ProjectSettings":
        if not isinstance(given, dict):
            raise InputError(f"{config.name}: metadata.ratchet must hold named settings.")
        for name, value in given.items():
            if name not in _KINDS:
                known = ", ".join(_KINDS)
                raise InputError(f"{config.name}: metadata.ratchet has no {name!r}, only: {known}.")
            if not _fits(name, value):
                raise InputError(f"{config.name}: metadata.ratchet.{name} must be {_KINDS[name]}.")
        return cls(**given)

    @classmethod
    def read(cls, config: Path) -> "ProjectSettings":
        """Without promptfoo, which may need `prepare` to have run. A config in code has none."""
        named = re.search(r"""ratchet["']?\s*:""", read_text(config, LARGEST_CONFIG))
        match named and read_config(config):
            case {"metadata": {"ratchet": given}}:
                return cls.of(given, config)
        return cls()

    def held_to(self, ref: "ProjectSettings") -> "ProjectSettings":
        """A change may not loosen its own gate."""
        return replace(
            self,
            shared=[pattern for pattern in self.shared if pattern in ref.shared],
            ignore=[pattern for pattern in self.ignore if pattern in ref.ignore],
            margin=min(self.margin or 0, ref.margin or 0),
        )

    def under(self, flags: "ProjectSettings") -> "ProjectSettings":
        return ProjectSettings(
            flags.prepare or self.prepare,
            flags.serve or self.serve,
            [*self.shared, *flags.shared],
            [*self.ignore, *flags.ignore],
            self.margin if flags.margin is None else flags.margin,
            flags.parts or self.parts,
        )


def read_config(config: Path) -> object:
    """As it is written, with no file that it names. None for one in code."""
    if config.suffix == ".json":
        with suppress(RecursionError, ValueError):  # promptfoo reads it as YAML, comments and all.
            return json.loads(read_text(config, LARGEST_CONFIG))
    return read_yaml(config, limit=LARGEST_CONFIG) if config.suffix in _DECLARATIVE else None


def matches(name: str, patterns: Iterable[str]) -> bool:
    """A pattern that names a folder holds all that is in it."""
    bare = (pattern.removeprefix("./").rstrip("/") for pattern in patterns)
    return any(fnmatch(f"{name.rstrip('/')}/", f"{p}/*") or fnmatch(name, p) for p in bare)


def _fits(name: str, value: object) -> bool:
    if name == "margin":
        return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value <= 100
    if name in ("prepare", "serve"):
        return isinstance(value, str)
    return isinstance(value, list) and all(isinstance(pattern, str) for pattern in value)
