"""Judges each of O's moves by looking four moves ahead."""

from collections import Counter
from functools import lru_cache

from connect4.board import Board
from connect4.opponent import sound_columns
from connect4.referee import Move, Setup
from ratchet import Outcome, Problem
from ratchet.learning import Mistake, Review

RULES = {
    "missed block": "When X can complete a line of four and you cannot, block that column.",
    "gave a win": "When X would win in the cell above yours, stay out of that column.",
    "missed win": "When a column completes a line of four of yours, take it.",
    "fork trap": "When X's next move could make two threats at once, stop that fork.",
    "illegal move": "When you move, name exactly one open column.",
}
"""The gravest kind of mistake first."""


def check(setup: Setup, outcome: Outcome) -> Review:
    moves: list[Move] = outcome.evidence["moves"]
    mistakes, avoided = [], set()
    for move in moves:
        board, by_rule = (
            Board.after(move["after"]),
            len(move["after"]) in outcome.evidence["by_rule"],
        )
        if label := label_of(board, move["column"]):
            mistakes.append(Mistake(label, problem(move), Setup(after=move["after"]), by_rule))
        elif not by_rule:
            avoided |= {label_of(board, other) for other in (None, *board.columns())}
    mistakes.sort(key=lambda each: (list(RULES).index(each.label), -len(each.task["after"])))
    result = outcome.evidence.get("result", "position").replace("forfeit", "loss")
    passed = not mistakes if result == "position" else result != "loss"
    counts = Counter(mistake.label for mistake in mistakes)
    return Review(result, passed, mistakes, set(filter(None, avoided)), counts)


def problem(move: Move) -> Problem:
    """Of a move that is a mistake."""
    board = Board.after(move["after"])
    label, right = str(label_of(board, move["column"])), " or ".join(map(str, right_columns(board)))
    played = f"On {'/'.join(board.rows())}, O played {move['column']}, not {right}"
    return Problem(f"{played}: {label}.", RULES[label])


def label_of(board: Board, column: int | None) -> str | None:
    """What is wrong with a move, if anything is."""
    if column is None or column not in board.columns():
        return "illegal move"
    if column in right_columns(board):
        return None
    if board.wins():
        return "missed win"
    if column in sound_columns(board):
        return "fork trap"
    return "missed block" if board.threats() else "gave a win"


@lru_cache(maxsize=4_096)
def right_columns(board: Board) -> list[int]:
    """Those that win at once, or else put off a loss for as long as the checker can see."""
    sound = sound_columns(board)
    if board.wins() or not sound:
        return sound or board.columns()
    return [column for column in sound if not _can_fork(board.play(column))] or sound


def _can_fork(board: Board) -> bool:
    replies = (board.play(column) for column in board.columns())
    return any(after.columns() and not sound_columns(after) for after in replies)
