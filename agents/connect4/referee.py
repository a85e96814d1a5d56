"""Runs a game or a single position, and records every move that O tried."""

from collections.abc import Callable
from typing import Literal, NotRequired, TypedDict

from connect4 import learner, opponent
from connect4.board import COLUMNS, FREE, LEARNER, Board
from ratchet import Episode, Outcome, apply_rules

TRIES = 2
"""An illegal move is a mistake and is asked for again. A second in a row forfeits."""

Result = Literal["win", "draw", "loss", "forfeit"]
Chooser = Callable[[Board, int | None], int | None]
"""Takes the board, and the column just refused on it if there is one."""


class Setup(TypedDict):
    """A whole game has the opponent's seed; a single position has the moves that lead to it."""

    seed: NotRequired[int]
    after: NotRequired[str]


class Move(TypedDict):
    after: str
    column: int | None
    legal: bool
    board: list[str]
    """This, `mark` and `cell` are what the report draws."""
    mark: str
    cell: int | None


def run(episode: Episode, setup: Setup) -> Outcome:
    by_rule: list[int] = []
    """The turns that a rule decided, each as the number of marks on the board."""

    def choose(board: Board, refused: int | None) -> int | None:
        turn = board.taken.bit_count()
        if turn not in by_rule and (ruling := apply_rules(episode, learner.position(board))):
            by_rule.append(turn)
            return ruling.answer if type(ruling.answer) is int else None
        return learner.choose(episode, board, refused)

    if "after" in setup:
        moves = _learner_turn(choose, setup["after"])
        tried = ", ".join(str(move["column"]) for move in moves)
        return Outcome(f"O tried {tried}", {"moves": moves, "by_rule": by_rule})
    result, line, moves = play(choose, setup["seed"])
    evidence = {"result": result, "moves": moves, "by_rule": by_rule}
    return Outcome(f"{result}: {line}", evidence)


def play(choose: Chooser, seed: int) -> tuple[Result, str, list[Move]]:
    """The result, the whole game, and O's tries."""
    board, line = Board(), ""
    moves: list[Move] = []
    while board.columns():
        if is_learner := board.to_move == LEARNER:
            moves += _learner_turn(choose, line)
        column = moves[-1]["column"] if is_learner else opponent.move(board, seed)
        if column is None or column not in board.columns():
            return "forfeit", line, moves
        line += str(column)
        if column in board.wins():
            return "win" if is_learner else "loss", line, moves
        board = board.play(column)
    return "draw", line, moves


def _learner_turn(choose: Chooser, after: str) -> list[Move]:
    rows = (board := Board.after(after)).rows()
    moves: list[Move] = []
    while len(moves) < TRIES and not (moves and moves[-1]["legal"]):
        column, cell = choose(board, moves[-1]["column"] if moves else None), None
        if column is not None and column in board.columns():
            cell = COLUMNS * (sum(row[column] == FREE for row in rows) - 1) + column
        legal = cell is not None
        moves.append(
            Move(after=after, column=column, legal=legal, board=rows, mark=LEARNER, cell=cell)
        )
    return moves
