"""Finds the version that a revision starts from, and its file."""

import glob
from dataclasses import dataclass
from pathlib import Path

from ratchet._errors import InputError
from ratchet._files import MEGABYTE, read_text
from ratchet._results.records import Column, Results
from ratchet._versions import age


@dataclass(frozen=True, slots=True)
class Parent:
    project: Path
    path: Path
    text: str
    """With plain line feeds, whichever ending the file has."""
    newline: str


def choose(results: Results, name: str | None) -> Column:
    """The named column, or else the newest version where there is only one agent."""
    if name is not None:
        return results.find(name)
    newest = [
        max(group, key=lambda column: age(Path(column.prompt).stem)) for group in results.groups()
    ]
    if len(newest) > 1:
        choices = " or ".join(f"--from {results.label(column)}" for column in newest)
        raise InputError(f"These results hold several agents. Choose one: {choices}")
    return newest[0]


def locate(column: Column) -> Parent:
    """The file that holds the column's text: here, or else where the eval ran."""
    wanted = _plain(column.text)
    for project in (Path.cwd(), Path(column.origin.folder)):
        paths = [
            project / found
            for pattern in column.origin.prompt_files
            for found in sorted(glob.glob(pattern, root_dir=project, recursive=True))  # noqa: PTH207
        ]
        # Two files can hold one text, so the one that the label names is tried first.
        for path in sorted(paths, key=lambda path: path.stem != Path(column.prompt).stem):
            if path.is_file() and path.stat().st_size <= MEGABYTE:
                text = read_text(path)
                if _plain(text) == wanted:
                    newline = "\r\n" if "\r\n" in text else "\n"
                    return Parent(project, path, text.replace("\r\n", "\n"), newline)
    raise InputError(
        f"No prompt file holds the text that {column.prompt[:60]!r} was evaluated with. "
        "Keep the prompt in a file of its own, and evaluate again after an edit."
    )


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").strip()
