"""The odds of a policy, by plain recursion: a check on the verifier's own tables."""

from functools import cache
from typing import NamedTuple

from tictactoe.board import EMPTY, LEARNER, OPPONENT, is_over, place, to_move, winner
from tictactoe.opponent import move_odds


class Odds(NamedTuple):
    win: float
    draw: float
    loss: float


def exact_odds(policy):
    """How O fares against the opponent when it picks evenly among the policy's moves."""

    @cache
    def odds(board):
        if is_over(board):
            return Odds(*(float(winner(board) == mark) for mark in (LEARNER, None, OPPONENT)))
        if to_move(board) == LEARNER:
            cells = policy(board)
            moves = dict.fromkeys(cells, 1 / len(cells))
        else:
            moves = move_odds(board)
        after = [(share, odds(place(board, cell))) for cell, share in moves.items()]
        return Odds(*(sum(share * result[i] for share, result in after) for i in range(3)))

    return odds(EMPTY)
