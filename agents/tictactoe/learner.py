"""O: what its rules are shown, and how it asks the model, in a conversation for each move."""

from typing import TypedDict

from ratchet import Conversation, Episode, object_schema
from tictactoe.board import FREE, LEARNER, LINES, draw, free_cells

_MOVE = object_schema({"cell": {"type": "integer"}})
_KINDS = {2: "edge", 3: "corner", 4: "centre"}


class Option(TypedDict):
    cell: int
    kind: str
    lines: list[str]
    """The marks on each line through the cell: "OO", "OX", "XX", "O", "X" or ""."""


class Position(TypedDict):
    board: str
    turn: int
    """O's moves are numbered from 1."""
    moves: list[Option]


def position(board: str) -> Position:
    """The board as a rule sees it."""
    moves = []
    for cell in free_cells(board):
        lines = ["".join(sorted(board[c] for c in ln)).lstrip(FREE) for ln in LINES if cell in ln]
        moves.append(Option(cell=cell, kind=_KINDS[len(lines)], lines=lines))
    return Position(board=board, turn=board.count(LEARNER) + 1, moves=moves)


def choose(episode: Episode, board: str, refused: int | None = None) -> int | None:
    """The cell that the model names, legal or not, or None where it names none."""
    cells = ", ".join(map(str, free_cells(board)))
    question = f'{draw(board)}\n\nFree cells: {cells}. Your move as O, as {{"cell": number}}.'
    if refused is not None:
        question += f" Cell {refused} is not free."
    answer = Conversation(episode, schema=_MOVE).say(question)
    return int(answer.value["cell"]) if answer.ending == "answered" else None
