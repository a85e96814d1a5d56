"""The rows of a log or of a file of labels: JSON Lines, JSON, YAML or CSV."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ratchet._cases.encoding import decoded
from ratchet._cases.names import plain
from ratchet._errors import InputError
from ratchet._files import MEGABYTE, read_text
from ratchet._json import parse
from ratchet._yaml import read_yaml

LARGEST_FILE = 500 * MEGABYTE
"""JSON Lines are read one at a time, and have no limit."""


def read_rows(path: Path) -> Iterator[tuple[str, Any]]:
    """Each with its place, for an error. The names in a row are made plain."""
    try:
        for place, row in _rows(path):
            named = {plain(n): v for n, v in row.items()} if isinstance(row, dict) else row
            yield f"{path}, {place}", named
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except csv.Error as error:
        raise InputError(f"{path} is not CSV that Ratchet can read: {error}.") from None


def first_of(row: Mapping[str, Any], names: Sequence[str]) -> Any:
    """The value under the first of the names that has one."""
    return next((row[name] for name in names if row.get(name) is not None), None)


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    match path.suffix.lower():
        case ".jsonl" | ".ndjson":
            with path.open(encoding="utf-8-sig") as file:
                lines = ((f"line {n}", line) for n, line in enumerate(file, 1) if line.strip())
                yield from ((at, _json(line, f"{path}, {at}")) for at, line in lines)
        case ".json":
            yield from _items(path, _json(read_text(path, LARGEST_FILE), str(path)))
        case ".yaml" | ".yml":
            yield from _items(path, read_yaml(path, limit=LARGEST_FILE))
        case ".csv" | ".tsv" | ".txt":
            yield from _table(path)
        case _:
            raise InputError(f"Cannot read {path}. Save it as JSON Lines or CSV.")


def _table(path: Path) -> Iterator[tuple[str, Any]]:
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path} is larger than {LARGEST_FILE // MEGABYTE} MB. Use JSON Lines.")
    text = decoded(path, path.read_bytes()).lstrip()
    csv.field_size_limit(LARGEST_FILE)
    delimiter = max(",;\t|", key=text[: text.find("\n")].count)
    rows = csv.DictReader(
        io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    for row in rows:
        if cells := {name: cell for name, cell in row.items() if name and cell}:
            yield f"line {rows.line_num}", cells


def _items(path: Path, found: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(found, list):
        raise InputError(f"{path} must hold a list.")
    return ((f"item {number}", item) for number, item in enumerate(found, 1))


def _json(text: str, place: str) -> Any:
    try:
        # Only an escape can spell half a character, and to look for those takes long.
        return parse(text) if "\\ud" in text.lower() else json.loads(text)
    except RecursionError:
        raise InputError(f"{place} is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"{place} is not JSON that Ratchet can read: {error}.") from None
