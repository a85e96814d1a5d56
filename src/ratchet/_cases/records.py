"""From a workbook or a CSV, YAML, JSON or JSON Lines file to one record for each case."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import yaml

from ratchet._cases.encoding import decoded
from ratchet._cases.names import check_kind, plain
from ratchet._errors import InputError
from ratchet._files import MEGABYTE
from ratchet._json import parse
from ratchet._yaml import YamlLoader, read_yaml

LARGEST_FILE = 50 * MEGABYTE

_DELIMITERS = ",;\t|"
_LATEST_HEADER = 20
_NO_HEADER = "has no header row that names an input and a check, such as: message,expected"


@dataclass(frozen=True, slots=True)
class CaseFields:
    place: str
    """Where it is, for an error."""
    cells: list[tuple[str, Any]]
    """Pairs, as a sheet may have several columns of one name."""


class _AsTyped(YamlLoader):
    """Keeps `no`, `007`, `10.50` and dates as text, where YAML would turn them into other text."""

    def scalar(self, node: yaml.ScalarNode) -> Any:
        with suppress(ValueError):
            if json.dumps(value := json.loads(node.value)) == node.value:
                return value
        return node.value


for _tag in ("bool", "int", "float", "timestamp", "value"):
    _AsTyped.add_constructor(f"tag:yaml.org,2002:{_tag}", _AsTyped.scalar)


def read_records(path: Path) -> Iterator[CaseFields]:
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".txt":
            return _rows(path, _text(path))
        case ".xlsx" | ".xlsm":
            return _sheets(path)
        case ".yaml" | ".yml":
            return _items(path, read_yaml(path, _AsTyped, LARGEST_FILE))
        case ".json":
            return _items(path, _json(_text(path), str(path)))
        case ".jsonl" | ".ndjson":
            return _lines(path, _text(path))
    raise InputError(f"Cannot read cases from {path}. Save them as .xlsx, CSV, YAML or JSON Lines.")


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > LARGEST_FILE:
        raise InputError(f"{path} is larger than the limit of {LARGEST_FILE // MEGABYTE} MB.")
    return content


def _text(path: Path) -> str:
    return re.sub(r"\r\n?", "\n", decoded(path, _content(path)))


def _sheets(path: Path) -> Iterator[CaseFields]:
    from ratchet._cases.workbook import read_sheets

    for place, rows in read_sheets(path, _content(path)):
        header: list[str] = []
        for number, cells in rows:
            row = [cell if isinstance(cell, str) else "" for cell in cells]
            if not header:
                header = row if _is_header(row) else []
            elif unread := [cell for cell in cells if isinstance(cell, InputError)]:
                raise unread[0]
            elif row != header and any(cell.strip() for cell in row):
                yield _row(f"{place}, row {number}", header, row)
        if not header:
            raise InputError(f"{place} {_NO_HEADER}. Hide the sheet if it holds no cases.")


def _rows(path: Path, text: str) -> Iterator[CaseFields]:
    csv.field_size_limit(LARGEST_FILE)
    delimiter, header = _header(path, text)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line, began = 1, False
    try:
        for row in rows:
            if row == header:
                began = True
            elif began and any(cell.strip() for cell in row):
                yield _row(f"{path}, line {line}", header, row)
            line = rows.line_num + 1
    except csv.Error:
        raise InputError(
            f'{path}, line {line}: a quote is not closed. Inside quotes, write " as "".'
        ) from None


def _header(path: Path, text: str) -> tuple[str, list[str]]:
    """The first row that names a check, and the delimiter that shows it. Titles come before it."""
    readers = (
        csv.reader(io.StringIO(text), delimiter=d, skipinitialspace=True) for d in _DELIMITERS
    )
    for rows in islice(zip_longest(*readers, fillvalue=()), _LATEST_HEADER):
        for delimiter, row in zip(_DELIMITERS, rows, strict=True):
            if _is_header(row):
                return delimiter, list(row)
    raise InputError(f"{path} {_NO_HEADER}")


def _is_header(row: Sequence[str]) -> bool:
    return sum(map(bool, row)) > 1 and any(map(check_kind, row))


def _row(place: str, header: list[str], row: list[str]) -> CaseFields:
    cells = list(zip_longest(header, row, fillvalue=""))
    for name, cell in cells:
        if cell.strip() and not name.strip():
            raise InputError(
                f"{place}: {cell[:40]!r} is in a column without a name. "
                "Name the column, or put quotes around text that holds the separator."
            )
    return CaseFields(place, [(plain(name) or name, cell) for name, cell in cells if name.strip()])


def _lines(path: Path, text: str) -> Iterator[CaseFields]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            place = f"{path}, line {number}"
            yield _item(place, _json(line, place))


def _items(path: Path, found: Any) -> Iterator[CaseFields]:
    if isinstance(found, dict):
        key = next((key for key in found if plain(key) in ("cases", "tests")), None)
        unused = (name for name in found if name != key and isinstance(found[name], dict | list))
        if key and (name := next(unused, None)):
            raise InputError(f"{path}: `{name}` would go unused. Put all that it holds in `{key}`.")
        found = found.get(key)
    if not isinstance(found, list):
        raise InputError(f"{path} must hold a list of cases, at the top or under `cases`.")
    return (_item(f"{path}, case {number}", item) for number, item in enumerate(found, 1))


def _item(place: str, item: object) -> CaseFields:
    if not isinstance(item, dict):
        raise InputError(f"{place}: a case must have named fields, such as message and expected.")
    return CaseFields(place, [(plain(name), value) for name, value in item.items()])


def _json(text: str, place: str) -> Any:
    try:
        return parse(text)
    except ValueError as error:
        raise InputError(f"{place} is not JSON that Ratchet can read: {error}.") from None
