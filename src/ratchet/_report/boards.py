"""Finds the boards in a run's evidence. Any agent may supply them, as docs/report.md describes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

WIDEST = 19
_BLANK = (".", " ", None)


@dataclass(frozen=True, slots=True)
class Board:
    rows: Sequence[Sequence[str]]
    move: tuple[int, int] | None
    """The row and the column that were played."""
    legal: bool
    caption: str


def boards(evidence: Mapping[str, Any]) -> list[Board]:
    lists = (value if isinstance(value, list) else [value] for value in evidence.values())
    found = (_read(item) for items in lists for item in items if isinstance(item, Mapping))
    return [board for board in found if board]


def _read(item: Mapping[str, Any]) -> Board | None:
    if not (rows := _rows(item.get("board"))):
        return None
    cell, mark, legal = item.get("cell"), item.get("mark"), item.get("legal") is not False
    width = len(rows[0])
    move = divmod(cell, width) if type(cell) is int and 0 <= cell < width * len(rows) else None
    if move and mark and legal:
        rows[move[0]][move[1]] = str(mark)
    words = (mark, cell, None if legal else "illegal")
    return Board(rows, move, legal, " ".join(str(word) for word in words if word is not None))


def _rows(board: object) -> list[list[str]]:
    """From the cells of a square in one string, or from rows of equal length."""
    if isinstance(board, str) and board and (side := math.isqrt(len(board))) ** 2 == len(board):
        board = [board[start : start + side] for start in range(0, len(board), side)]
    if not isinstance(board, list) or not 1 < len(board) <= WIDEST:
        return []
    if not all(isinstance(row, str | list) and 0 < len(row) <= WIDEST for row in board):
        return []
    rows = [["" if cell in _BLANK else str(cell) for cell in row] for row in board]
    fits = all(len(row) == len(rows[0]) and max(map(len, row)) <= 2 for row in rows)
    return rows if fits else []
