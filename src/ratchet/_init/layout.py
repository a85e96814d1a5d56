"""Lays down a project's files: all of them or none, and never over another."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ratchet._errors import InputError
from ratchet._files import create
from ratchet._terminal import listing, plural

CONFIG = "promptfooconfig.yaml"
_IGNORED = {"results/.gitignore": "/latest*.json\n/evals/\n/finalists/\n/patches/\n"}
_NEXT = (
    "ratchet check",
    "promptfoo eval --no-table",
    "ratchet compare results/latest.json",
)


_LOCK = "Once it is in git, `ratchet accept` records the pass rates for the gate to protect."


@dataclass(frozen=True, slots=True)
class Created:
    folder: str
    files: Sequence[str]
    notes: Sequence[str]
    next: Sequence[str]
    """The commands to run now."""


def lay(folder: Path, files: Mapping[str, str], notes: Sequence[str]) -> Created:
    """The config comes last. After a crash the same command finishes, as equal files are kept."""
    files = {**files, **_IGNORED}
    paths = {folder / name: files[name] for name in sorted(files, key=lambda name: name == CONFIG)}
    there = [path for path in paths if os.path.lexists(path)]
    clashes = [
        str(path)
        for path in there
        if path.name == CONFIG or not path.is_file() or path.read_bytes() != paths[path].encode()
    ]
    clashes += [str(p) for path in paths for p in path.parents if p.exists() and not p.is_dir()]
    if clashes:
        raise InputError(
            f"init overwrites nothing, and found {listing(clashes, 3)}. Name another folder. "
            "A promptfoo project needs no init."
        )
    for path, text in paths.items():
        if path not in there:
            try:
                create(path, text)
            except FileExistsError:
                raise InputError(f"Another command has just written {path}.") from None
    enter = [] if folder == Path() else [f"cd {shlex.quote(str(folder))}"]
    return Created(str(folder), sorted(files), notes, [*enter, *_NEXT])


def render(created: Created) -> str:
    place = "here" if created.folder == "." else f"in {created.folder}"
    wrote = f"Wrote {plural(len(created.files), 'file')} {place}."
    return "\n".join(
        [wrote, *created.notes, "", "Next:", *(f"  {c}" for c in created.next), "", _LOCK]
    )
