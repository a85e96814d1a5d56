"""A sample of positions, and an estimate of what each move in them is worth."""

from functools import cache
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from connect4.board import COLUMN_BITS, COLUMNS, LEARNER, Board, playable, winning
from connect4.opponent import sound_columns

POSITIONS = 600
PLAYOUTS = 24
"""For each move of each position."""

_SLIP = 0.15
"""The share of O's moves that are random, so that the sample holds bad positions too."""
_BITS = np.array(COLUMN_BITS, np.uint64)


@cache
def lines() -> list[str]:
    """The moves that lead to each position, from games that share no seed with any task."""
    chance = Random("sample")
    found: dict[Board, str] = {}
    while len(found) < POSITIONS:
        board, line = Board(), ""
        while board.columns():
            if is_learner := board.to_move == LEARNER:
                found.setdefault(board, line)
            slips = is_learner and chance.random() < _SLIP
            column = chance.choice((not slips and sound_columns(board)) or board.columns())
            if column in board.wins():
                break
            board, line = board.play(column), f"{line}{column}"
    return list(found.values())[:POSITIONS]


@cache
def boards() -> list[Board]:
    return list(map(Board.after, lines()))


@cache
def worth() -> NDArray[np.float64]:
    """O's mean result, from -1 to 1, if both sides then play as X does. NaN for a full column."""
    table = np.full((POSITIONS, COLUMNS), np.nan)
    moves = [(row, column) for row, board in enumerate(boards()) for column in board.columns()]
    after = np.array([boards()[row].play(column) for row, column in moves], np.uint64)
    results = _played_out(*after.repeat(PLAYOUTS, axis=0).T).reshape(-1, PLAYOUTS).mean(axis=1)
    for (row, column), result in zip(moves, results, strict=True):
        table[row, column] = 1 if column in boards()[row].wins() else -result
    return table


def _played_out(mine: Any, theirs: Any) -> NDArray[np.float64]:
    """Every game at once. The result is that of the player to move."""
    chance = np.random.Generator(np.random.PCG64(0))
    results, going, sign = np.zeros(len(mine)), np.arange(len(mine)), 1
    while len(going):
        taken = mine | theirs
        free, danger = playable(taken), winning(theirs, taken)
        wins = (winning(mine, taken) & free) > 0
        results[going[wins]] = sign
        safe = np.where(free & danger, free & danger, free) & ~(danger >> 1)
        cells = np.where(safe, safe, free)[:, None] & _BITS
        picks = (chance.random(cells.shape, np.float32) + (cells > 0)).argmax(axis=1)
        mine, left = mine | cells[np.arange(len(cells)), picks], ~wins & (free > 0)
        mine, theirs, going, sign = theirs[left], mine[left], going[left], -sign
    return results
