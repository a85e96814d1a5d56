"""X: minimax with ties to the lowest cell, but one move in ten is drawn at random."""

from collections.abc import Callable, Sequence
from functools import cache
from random import Random
from typing import NamedTuple

from tictactoe.board import (
    EMPTY,
    LEARNER,
    OPPONENT,
    best_cells,
    free_cells,
    is_over,
    place,
    to_move,
    winner,
)

RANDOM_SHARE = 0.1


def move(board: str, seed: int) -> int:
    """The seed fixes which turns are random, so every version meets the same luck."""
    cells = free_cells(board)
    chance = Random(f"{seed} {len(cells)}")
    return chance.choice(cells) if chance.random() < RANDOM_SHARE else best_cells(board)[0]


def move_odds(board: str) -> dict[int, float]:
    """The probability of each move, over all seeds."""
    cells = free_cells(board)
    odds = dict.fromkeys(cells, RANDOM_SHARE / len(cells))
    odds[best_cells(board)[0]] += 1 - RANDOM_SHARE
    return odds


class Odds(NamedTuple):
    win: float
    draw: float
    loss: float


def exact_odds(policy: Callable[[str], Sequence[int]], start: str = EMPTY) -> Odds:
    """How O fares against this opponent when it picks evenly among the policy's moves."""

    @cache
    def odds(board: str) -> Odds:
        if is_over(board):
            return Odds(*(float(winner(board) == mark) for mark in (LEARNER, None, OPPONENT)))
        if to_move(board) == LEARNER:
            cells = policy(board)
            moves = dict.fromkeys(cells, 1 / len(cells))
        else:
            moves = move_odds(board)
        after = [(share, odds(place(board, cell))) for cell, share in moves.items()]
        return Odds(*(sum(share * result[i] for share, result in after) for i in range(3)))

    return odds(start)
