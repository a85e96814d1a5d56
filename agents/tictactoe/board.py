"""The rules of the game. A board is nine characters, row by row: O, X or a dot."""

from functools import cache

LEARNER, OPPONENT, FREE = "O", "X", "."
EMPTY = FREE * 9
CENTRE = 4
CORNERS = (0, 2, 6, 8)
LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


def free_cells(board: str) -> list[int]:
    return [cell for cell, mark in enumerate(board) if mark == FREE]


def to_move(board: str) -> str:
    return LEARNER if board.count(LEARNER) == board.count(OPPONENT) else OPPONENT


def place(board: str, cell: int, mark: str | None = None) -> str:
    """The board after a move, by whoever is to move unless `mark` says otherwise."""
    return board[:cell] + (mark or to_move(board)) + board[cell + 1 :]


@cache
def winner(board: str) -> str | None:
    return next((board[a] for a, b, c in LINES if board[a] == board[b] == board[c] != FREE), None)


def is_over(board: str) -> bool:
    return winner(board) is not None or FREE not in board


def winning_cells(board: str, mark: str) -> list[int]:
    """Where `mark` would complete a line."""
    return [cell for cell in free_cells(board) if winner(place(board, cell, mark)) == mark]


@cache
def value(board: str) -> int:
    """The result under perfect play, however distant: 1 if O wins, -1 if X does, else 0."""
    if is_over(board):
        return {LEARNER: 1, OPPONENT: -1, None: 0}[winner(board)]
    choose = max if to_move(board) == LEARNER else min
    return choose(value(place(board, cell)) for cell in free_cells(board))


def best_cells(board: str) -> list[int]:
    """The moves that keep the board's value, lowest first."""
    return [cell for cell in free_cells(board) if value(place(board, cell)) == value(board)]


def draw(board: str) -> str:
    """Three rows, in which a free cell shows its number."""
    cells = [str(cell) if mark == FREE else mark for cell, mark in enumerate(board)]
    return "\n".join(" | ".join(cells[row : row + 3]) for row in (0, 3, 6))
