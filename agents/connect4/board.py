"""The rules of the game. O moves first, and a game so far is its columns as a string of digits.

Marks are held as bits, seven to a column from the bottom up, of which the last stays empty. The
functions on bits work on one integer, and on a numpy array of many.
"""

from typing import Any, NamedTuple, Self

COLUMNS, ROWS = 7, 6
LEARNER, OPPONENT, FREE = "O", "X", "."

COLUMN_BITS = [(2**ROWS - 1) << (ROWS + 1) * column for column in range(COLUMNS)]
_BOTTOM = sum(1 << (ROWS + 1) * column for column in range(COLUMNS))
_CELLS = sum(COLUMN_BITS)


def playable(taken: Any) -> Any:
    """The lowest free cell of each column."""
    return (taken + _BOTTOM) & _CELLS


def winning(marks: Any, taken: Any) -> Any:
    """The free cells that would complete a line of four of these marks, now or later."""
    cells = (marks << 1) & (marks << 2) & (marks << 3)
    for step in (ROWS, ROWS + 1, ROWS + 2):
        before, after = marks << step, marks >> step
        cells |= before & (marks << 2 * step) & ((marks << 3 * step) | after)
        cells |= after & (marks >> 2 * step) & ((marks >> 3 * step) | before)
    return cells & (_CELLS ^ taken)


class Board(NamedTuple):
    mine: int = 0
    """The marks of the player to move."""
    theirs: int = 0

    @classmethod
    def after(cls, moves: str) -> Self:
        board = cls()
        for column in moves:
            board = board.play(int(column))
        return board

    @property
    def taken(self) -> int:
        return self.mine | self.theirs

    @property
    def to_move(self) -> str:
        return OPPONENT if self.taken.bit_count() % 2 else LEARNER

    def play(self, column: int) -> Self:
        return type(self)(self.theirs, self.mine | (playable(self.taken) & COLUMN_BITS[column]))

    def columns(self, cells: int = _CELLS) -> list[int]:
        """Those that are not full, and where a mark would land on one of these cells."""
        landing = playable(self.taken) & cells
        return [column for column, bits in enumerate(COLUMN_BITS) if landing & bits]

    def wins(self) -> list[int]:
        """The columns with which the player to move wins at once."""
        return self.columns(winning(self.mine, self.taken))

    def threats(self) -> list[int]:
        """The same for the other player."""
        return self.columns(winning(self.theirs, self.taken))

    def rows(self) -> list[str]:
        """The top one first."""
        own, other = (LEARNER, OPPONENT) if self.to_move == LEARNER else (OPPONENT, LEARNER)
        bits = ([1 << (ROWS + 1) * c + row for c in range(COLUMNS)] for row in range(ROWS))
        marks = (
            "".join(own if self.mine & b else other if self.theirs & b else FREE for b in row)
            for row in bits
        )
        return list(marks)[::-1]
