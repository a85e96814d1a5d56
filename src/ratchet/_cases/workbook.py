"""From an Excel workbook to its cells, as the person who filled them in sees them."""

import io
import re
import warnings
from collections.abc import Iterator
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal
from pathlib import Path
from typing import Any, TypeAlias

import openpyxl
from openpyxl.utils.escape import unescape

from ratchet._errors import InputError

Rows: TypeAlias = list[tuple[int, list[str | InputError]]]
"""Each row with its number. A cell that cannot be read matters only if it is part of a case."""

_NUMBER = re.compile(
    r"(?P<before>[$£€¥] ?)?(?P<group>#,##)?(?P<digits>0+)(\.(?P<places>0+))?(?P<after>%| ?[$£€¥])?"
)
_LAYOUT = re.compile(r'[_*].|["\\]|\[\$(?=[$£€¥])|(-\w+)?\]')
"""The parts of a number's format that only pad it or quote a sign."""
_AS_EXCEL = Context(prec=400, rounding=ROUND_HALF_UP)


def read_sheets(path: Path, content: bytes) -> Iterator[tuple[str, Rows]]:
    """Each sheet that may hold cases, with its place. One column alone is notes."""
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles that it would not save.
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(content), data_only=computed)
                for computed in (True, False)
            )
    except Exception as error:  # The library passes on whatever its zip and XML parsers raise.
        raise InputError(
            f"{path} is no .xlsx workbook, or has a password ({error!s:.100}). Save it again."
        ) from None
    for sheet in values.worksheets:
        place = f"{path}, sheet {sheet.title!r}"
        rows = _rows(place, sheet, formulas[sheet.title])
        if sheet.sheet_state == "visible" and any(len(cells) > 1 for _, cells in rows):
            yield place, rows


def _rows(place: str, sheet: Any, formulas: Any) -> Rows:
    # Not `iter_rows`, which makes every cell up to the last that has a style.
    cells = {
        at: _shown(place, sheet.cell(*at), typed.data_type == "f")
        for at, typed in formulas._cells.items()
        if typed.value is not None
    }
    for merged in sheet.merged_cells.ranges:  # A cell that spans rows belongs to each.
        cells |= dict.fromkeys(merged.left, cells.get(merged.left[0], ""))
    columns = sorted({column for _, column in cells})
    numbers = sorted({number for number, _ in cells})
    return [(n, [cells.get((n, column), "") for column in columns]) for n in numbers]


def _shown(place: str, cell: Any, is_formula: bool) -> str | InputError:
    value, form = cell.value, cell.number_format
    problem = f"has the format {form!r}, so its text is unclear. Type it again with a ' before it"
    match value:
        case None if is_formula and cell.data_type != "str":
            problem = "is a formula that was never calculated. Open and save the workbook"
        case None:
            return ""
        case _ if cell.data_type == "e":
            problem = f"holds the error {value}. Mend it"
        case str():
            return re.sub(r"\r\n?", "\n", unescape(value))
        case bool():
            return str(value).upper()
        case date() if _LAYOUT.sub("", form).lower() in ("yyyy-mm-dd", "yyyy-mm-dd;@"):
            return f"{value:%Y-%m-%d}"
        case int() | float() if abs(value) >= 1e15:
            problem = "has more digits than Excel keeps. Type it again with a ' before it"
        case int() | float() if text := _number(Decimal(f"{value:.15g}"), form):
            return text
    return InputError(f"{place}: cell {cell.coordinate} {problem}.")


def _number(value: Decimal, form: str) -> str | None:
    """None for a format that is not a plain number, amount or percentage."""
    if form.lower() in ("general", "@"):
        return f"{value:f}"
    positive, *others = form.split(";")
    found = _NUMBER.fullmatch(_LAYOUT.sub("", positive))
    if not found or (value < 0 and others):
        return None
    before, group, digits, places, after = (found[name] or "" for name in _NUMBER.groupindex)
    size = abs(value) * (100 if after == "%" else 1)
    rounded = _AS_EXCEL.quantize(size, Decimal(f"0.{places}"))
    whole, point, fraction = format(rounded, ",f" if group else "f").partition(".")
    return f"{'-' * (value < 0)}{before}{whole.zfill(len(digits))}{point}{fraction}{after}"
