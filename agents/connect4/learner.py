"""O: what its rules are shown, and how it asks the model, in a conversation for each move."""

from typing import TypedDict

from connect4.board import COLUMNS, FREE, ROWS, Board
from ratchet import Conversation, Episode, object_schema

_MOVE = object_schema({"column": {"type": "integer"}})
_LINES = [
    [(row + down * n, column + right * n) for n in range(4)]
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
    for row in range(ROWS - 3 * down)
    for column in range(COLUMNS)
    if 0 <= column + 3 * right < COLUMNS
]
_THROUGH = {cell: [ln for ln in _LINES if cell in ln] for line in _LINES for cell in line}


class Option(TypedDict):
    column: int
    lines: list[str]
    """The marks on each line of four through the cell where the mark would land, such as "OO" or
    "". A line that holds both marks is left out, as nobody can complete it."""
    above: list[str]
    """The same for the cell above that one."""


class Position(TypedDict):
    board: list[str]
    moves: list[Option]


def position(board: Board) -> Position:
    """The board as a rule sees it."""
    rows = board.rows()

    def lines(cell: tuple[int, int]) -> list[str]:
        marks = ("".join([rows[r][c] for r, c in line]) for line in _THROUGH.get(cell, ()))
        return [each.replace(FREE, "") for each in marks if "O" not in each or "X" not in each]

    landings = [(sum(row[c] == FREE for row in rows) - 1, c) for c in board.columns()]
    moves = [Option(column=c, lines=lines((r, c)), above=lines((r - 1, c))) for r, c in landings]
    return Position(board=rows, moves=moves)


def choose(episode: Episode, board: Board, refused: int | None) -> int | None:
    """The column that the model names, legal or not, or None where it names none."""
    drawn = "\n".join(" ".join(row) for row in ("0123456", *board.rows()))
    columns = ", ".join(map(str, board.columns()))
    question = f'{drawn}\n\nOpen columns: {columns}. Your move as O, as {{"column": number}}.'
    if refused is not None:
        question += f" Column {refused} is not open."
    answer = Conversation(episode, schema=_MOVE).say(question)
    return int(answer.value["column"]) if answer.ending == "answered" else None
