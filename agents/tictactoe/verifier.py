"""The exact proof for a list of rules."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from ratchet import Problem
from ratchet.learning import Answers, Mistake
from tictactoe import search
from tictactoe.board import EMPTY
from tictactoe.learner import Position, position
from tictactoe.referee import Setup
from tictactoe.tree import (
    ASKED,
    BOARDS,
    LEGAL,
    LOSS,
    NO_CELL,
    ROUNDING,
    ROWS,
    THROWS_AWAY,
    WIN,
    Cells,
    prospects,
)

_NOT_A_CELL = 9


class ExactVerifier:
    brief = (
        'The argument is a position: {"board": nine characters of O, X or ".", "turn": 1 to 5, '
        '"moves": [{"cell": a free cell, "kind": "centre", "corner" or "edge", "lines": the marks '
        'on each line through it, such as ["OO", "X", ""]}]}. Return the cell for O to take.'
    )
    scope = (
        f"Each change was proved on all {len(BOARDS):,} positions with O to move. The verifier and "
        "the checker know the opponent's policy; the model does not."
    )

    @cached_property
    def situations(self) -> Sequence[Position]:
        return [position(board) for board in BOARDS]

    def situation(self, task: Setup) -> Position:
        return position(task["board"])

    def counter_example(self, old: Answers, new: Answers) -> Mistake | None:
        cells = _cells(new)
        played = cells[:, None] == np.arange(9)
        for row in np.flatnonzero((cells != NO_CELL) & ~(played & LEGAL).any(axis=1)):
            return _refuted(row, new, "which is not a free cell")
        # Better than a random move is not enough, as the model that it displaces may be good.
        for row in np.flatnonzero((played & THROWS_AWAY).any(axis=1)):
            return _refuted(row, new, "after which X can force a win")
        before, after = (prospects(each)[0][:, LOSS] for each in (_cells(old), cells))
        # The last such board is one where the move itself differs.
        for row in np.flatnonzero(after > before + ROUNDING)[::-1]:
            change = f"from {before[row]:.6f} to {after[row]:.6f}"
            return _refuted(row, new, f"and the chance of losing rises {change}")
        return None

    def merit(self, answers: Answers) -> tuple[float, ...]:
        start = prospects(_cells(answers))[0][ROWS[EMPTY]].round(12)
        return -start[LOSS], start[WIN], -start[ASKED]

    def outcome(self, answers: Answers) -> Mapping[str, float]:
        start = prospects(_cells(answers))[0][ROWS[EMPTY]]
        win, loss = float(start[WIN]), float(start[LOSS])
        return {"win": win, "draw": 1 - win - loss, "loss": loss}

    def search(self, mistakes: Sequence[Mistake], rules: Sequence[Answers]) -> Iterable[str]:
        boards = {mistake.task["board"] for mistake in mistakes}
        return search.candidates(boards, [_cells(answers) for answers in rules])


def _refuted(row: np.intp, answers: Answers, harm: str) -> Mistake:
    problem = Problem(f"On {BOARDS[row]} it plays {answers[int(row)]!r:.40}, {harm}.")
    return Mistake("unsafe rule", problem, Setup(board=BOARDS[row]), by_rule=True)


def _cells(answers: Answers) -> Cells:
    return np.array(
        [
            NO_CELL
            if cell is None
            else cell
            if type(cell) is int and 0 <= cell < 9
            else _NOT_A_CELL
            for cell in answers
        ]
    )
