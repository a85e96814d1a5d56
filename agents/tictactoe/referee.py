"""Runs a game or a single position, and records every move that was tried."""

from collections.abc import Callable
from typing import Literal, NotRequired, TypedDict

from ratchet import Episode, Outcome, apply_rules
from tictactoe import learner, opponent
from tictactoe.board import (
    EMPTY,
    LEARNER,
    OPPONENT,
    free_cells,
    is_over,
    place,
    to_move,
    winner,
)

TRIES = 2
"""An illegal move is a mistake and is asked for again. A second in a row forfeits."""

Result = Literal["win", "draw", "loss", "forfeit"]
Chooser = Callable[[str, int | None], int | None]
"""Takes the board, and the cell just refused on it if there is one."""


class Setup(TypedDict):
    """A whole game has the opponent's seed; a single position has a board."""

    seed: NotRequired[int]
    board: NotRequired[str]


class Move(TypedDict):
    board: str
    """Before the move."""
    mark: str
    cell: int | None
    legal: bool


def run(episode: Episode, setup: Setup) -> Outcome:
    by_rule: dict[str, str] = {}

    def choose(board: str, refused: int | None) -> int | None:
        if board not in by_rule and (ruling := apply_rules(episode, learner.position(board))):
            by_rule[board] = ruling.rule.name
            return ruling.answer if type(ruling.answer) is int else None
        return learner.choose(episode, board, refused)

    if "board" in setup:
        moves = _learner_turn(choose, setup["board"])
        tried = ", ".join(str(move["cell"]) for move in moves)
        return Outcome(f"O tried {tried}", {"moves": moves, "by_rule": by_rule})
    result, moves = play(choose, setup["seed"])
    line = " ".join(f"{m['mark']}{m['cell']}{'' if m['legal'] else '?'}" for m in moves)
    return Outcome(f"{result}: {line}", {"result": result, "moves": moves, "by_rule": by_rule})


def play(choose: Chooser, seed: int) -> tuple[Result, list[Move]]:
    board = EMPTY
    moves: list[Move] = []
    while not is_over(board):
        if to_move(board) == LEARNER:
            moves += _learner_turn(choose, board)
        else:
            moves.append(
                Move(board=board, mark=OPPONENT, cell=opponent.move(board, seed), legal=True)
            )
        cell = moves[-1]["cell"]
        if cell is None or not moves[-1]["legal"]:
            return "forfeit", moves
        board = place(board, cell)
    results: dict[str | None, Result] = {LEARNER: "win", OPPONENT: "loss", None: "draw"}
    return results[winner(board)], moves


def _learner_turn(choose: Chooser, board: str) -> list[Move]:
    moves: list[Move] = []
    while len(moves) < TRIES and not (moves and moves[-1]["legal"]):
        cell = choose(board, moves[-1]["cell"] if moves else None)
        moves.append(Move(board=board, mark=LEARNER, cell=cell, legal=cell in free_cells(board)))
    return moves
