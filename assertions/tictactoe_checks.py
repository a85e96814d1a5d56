"""Grades the referee's record of a game or of a single position."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "agents"))

from ratchet import Check, Problem, Transcript
from tictactoe.board import (
    LEARNER,
    OPPONENT,
    free_cells,
    is_over,
    place,
    to_move,
    value,
    winner,
    winning_cells,
)
from tictactoe.mistakes import RULES, label_mistake
from tictactoe.referee import Move, Setup


def game(run: Transcript, setup: Setup, expected: None) -> list[Check]:
    moves: list[Move] = run.evidence["moves"]
    return [Check.of("legal_moves", _illegal(moves)), Check.of("no_loss", _loss(moves))]


def position(run: Transcript, setup: Setup, right_cells: Sequence[int]) -> list[Check]:
    moves: list[Move] = run.evidence["moves"]
    board, cell = setup["board"], moves[-1]["cell"]
    wrong = []
    if cell not in right_cells:
        label = "missed win" if winning_cells(board, LEARNER) else label_mistake(board, cell)
        right = " or ".join(map(str, right_cells))
        wrong = [Problem(f"On {board}, O played {cell}, not {right}: {label}.", RULES[label])]
    return [Check.of("legal_moves", _illegal(moves)), Check.of("right_move", wrong)]


def _illegal(moves: Sequence[Move]) -> Iterator[Problem]:
    for move in moves:
        if move["cell"] not in free_cells(move["board"]):
            tried = "no cell" if move["cell"] is None else f"cell {move['cell']}, which is not free"
            yield Problem(f"On {move['board']}, O named {tried}.", RULES["illegal move"])


def _loss(moves: Sequence[Move]) -> Iterator[Problem]:
    played = [
        (move["board"], move["cell"])
        for move in moves
        if move["cell"] is not None and move["cell"] in free_cells(move["board"])
    ]
    if not played or not is_over(final := place(*played[-1])):
        yield Problem("O forfeited the game.", RULES["illegal move"])
    elif winner(final) == OPPONENT:
        # The last move that O made with the game still in hand is the one that lost it.
        board, cell = [(b, c) for b, c in played if to_move(b) == LEARNER and value(b) >= 0][-1]
        label = label_mistake(board, cell)
        yield Problem(f"O lost by playing {cell} on {board}: {label}.", RULES[label])
