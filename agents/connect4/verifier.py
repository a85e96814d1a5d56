"""Tests a list of rules on a sample of positions. It is a test, and not a proof."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from connect4 import sample, search
from connect4.board import COLUMNS, Board
from connect4.learner import Position, position
from connect4.referee import Setup
from connect4.search import NO_COLUMN, Columns
from ratchet import Problem
from ratchet.learning import Answers, Mistake

_ROWS = np.arange(sample.POSITIONS)


class SampledVerifier:
    brief = (
        'The argument is a position: {"board": six rows of O, X or ".", the top one first, '
        '"moves": [{"column": an open column, "lines": the marks on each line of four through the '
        'cell where O would land, such as ["OOO", "XX", ""], "above": the same for the cell above '
        "it}]}. Return the column for O to take."
    )
    scope = (
        f"Each change was tried on {sample.POSITIONS} sampled positions, which is a test and not "
        "a proof. The verifier knows how far the opponent looks; the model does not."
    )

    @cached_property
    def situations(self) -> Sequence[Position]:
        return list(map(position, sample.boards()))

    def situation(self, task: Setup) -> Position:
        return position(Board.after(task["after"]))

    def counter_example(self, old: Answers, new: Answers) -> Mistake | None:
        for row, (board, column) in enumerate(zip(sample.boards(), new, strict=True)):
            if column is None:
                continue
            is_legal = type(column) is int and column in board.columns()
            if not is_legal or search.blunders()[row, column]:
                harm = "misses a win or gives X one" if is_legal else "is not an open column"
                detail = f"On {'/'.join(board.rows())} it plays {column!r:.40}, which {harm}."
                task = Setup(after=sample.lines()[row])
                return Mistake("unsafe rule", Problem(detail), task, by_rule=True)
        return None

    def merit(self, answers: Answers) -> tuple[float, ...]:
        return (round(self.outcome(answers)["mean result"], 3),)

    def outcome(self, answers: Answers) -> Mapping[str, float]:
        columns = _columns(answers)
        return {
            "decided": float((columns != NO_COLUMN).mean()),
            "mean result": float(search.worth()[_ROWS, columns].mean()),
        }

    def search(self, mistakes: Sequence[Mistake], rules: Sequence[Answers]) -> Iterable[str]:
        boards = {Board.after(mistake.task["after"]) for mistake in mistakes}
        return search.candidates(boards, list(map(_columns, rules)))


def _columns(answers: Answers) -> Columns:
    return np.array([c if type(c) is int and 0 <= c < COLUMNS else NO_COLUMN for c in answers])
