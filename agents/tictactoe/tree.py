"""The whole game tree as arrays, to get a policy's exact odds from every position at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tictactoe.board import EMPTY, LEARNER, OPPONENT, free_cells, is_over, place, value, winner
from tictactoe.opponent import move_odds

Cells = NDArray[np.int64]
"""A move for each of BOARDS, or NO_CELL where O plays at random."""
Numbers = NDArray[np.float64]

NO_CELL = -1
ROUNDING = 1e-12
"""Chances that differ by less are the same."""
LOSS, WIN, ASKED = range(3)
"""What is worked out: two chances, and the expected number of moves that no rule makes."""


@dataclass(frozen=True, slots=True)
class _Turn:
    """The unfinished boards with one number of marks."""

    rows: slice
    after: Cells
    """The row of the board that each cell leads to."""
    shares: Numbers
    """The chance of each cell: X's own, or even ones for O."""


def _unfinished() -> list[list[str]]:
    layers = [[EMPTY]]
    for _ in range(8):
        after = {place(board, cell) for board in layers[-1] for cell in free_cells(board)}
        layers.append(sorted(board for board in after if not is_over(board)))
    return layers


_LAYERS = _unfinished()
BOARDS = [board for layer in _LAYERS[::2] for board in layer]
"""Every position that can arise with O to move."""
ROWS = {board: row for row, board in enumerate(BOARDS + [b for x in _LAYERS[1::2] for b in x])}
_ENDS = {mark: len(ROWS) + index for index, mark in enumerate((LEARNER, OPPONENT, None))}


def _turn(boards: list[str], learner: bool) -> _Turn:
    after = np.zeros((len(boards), 9), np.int64)
    shares = np.zeros((len(boards), 9))
    for row, board in enumerate(boards):
        cells = free_cells(board)
        odds = dict.fromkeys(cells, 1 / len(cells)) if learner else move_odds(board)
        for cell, share in odds.items():
            child = place(board, cell)
            after[row, cell] = _ENDS[winner(child)] if is_over(child) else ROWS[child]
            shares[row, cell] = share
    return _Turn(slice(ROWS[boards[0]], ROWS[boards[-1]] + 1), after, shares)


_TURNS = [_turn(boards, learner=marks % 2 == 0) for marks, boards in enumerate(_LAYERS)]
_AFTER = np.concatenate([turn.after for turn in _TURNS[::2]])
LEGAL = np.concatenate([turn.shares for turn in _TURNS[::2]]) > 0
THROWS_AWAY = np.array(
    [[b[c] == "." and value(place(b, c)) < 0 <= value(b) for c in range(9)] for b in BOARDS]
)
"""The moves after which a perfect X wins a game that it could not have won before."""


def prospects(cells: Cells) -> tuple[Numbers, Numbers]:
    """LOSS, WIN and ASKED from each of BOARDS, and after each move there."""
    values = np.zeros((len(ROWS) + len(_ENDS), 3))
    values[_ENDS[OPPONENT], LOSS] = values[_ENDS[LEARNER], WIN] = 1
    for marks, turn in reversed(list(enumerate(_TURNS))):
        shares = turn.shares if marks % 2 else _shares(turn, cells)
        values[turn.rows] = (shares[:, None, :] @ values[turn.after])[:, 0]
        if marks % 2 == 0:
            values[turn.rows, ASKED] += cells[turn.rows] == NO_CELL
    return values[: len(BOARDS)], values[_AFTER]


def reach(cells: Cells) -> Numbers:
    """The chance that a game passes through each of BOARDS."""
    chances = np.zeros(len(ROWS) + len(_ENDS))
    chances[ROWS[EMPTY]] = 1
    for marks, turn in enumerate(_TURNS):
        shares = turn.shares if marks % 2 else _shares(turn, cells)
        np.add.at(chances, turn.after, chances[turn.rows, None] * shares)
    return chances[: len(BOARDS)]


def _shares(turn: _Turn, cells: Cells) -> Numbers:
    chosen = cells[turn.rows, None]
    return np.where(chosen == NO_CELL, turn.shares, chosen == np.arange(9))
