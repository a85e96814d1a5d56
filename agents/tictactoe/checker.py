"""Judges each of O's moves against the best that could be done with this opponent."""

from collections import Counter
from functools import cache

from ratchet import Outcome, Problem
from ratchet.learning import Mistake, Review
from tictactoe.board import (
    LEARNER,
    OPPONENT,
    best_cells,
    free_cells,
    is_over,
    place,
    to_move,
    value,
    winner,
    winning_cells,
)
from tictactoe.mistakes import RULES, label_mistake
from tictactoe.opponent import move_odds
from tictactoe.referee import Move, Setup

_GRAVITY = ("missed block", "fork trap", "poor positional play", "illegal move", "missed win")
_LOSING = _GRAVITY[:3]


def check(setup: Setup, outcome: Outcome) -> Review:
    moves: list[Move] = outcome.evidence["moves"]
    mistakes, avoided = [], set()
    counts = Counter({"opponent blunders": 0})
    for move in moves:
        board, cell = move["board"], move["cell"]
        if to_move(board) == OPPONENT:
            counts["opponent blunders"] += cell not in best_cells(board)
            continue
        by_rule = board in outcome.evidence["by_rule"]
        if label := label_of(board, cell):
            right = " or ".join(map(str, right_cells(board)))
            problem = Problem(f"On {board}, O played {cell}, not {right}: {label}.", RULES[label])
            mistakes.append(Mistake(label, problem, Setup(board=board), by_rule))
        if not by_rule and label in (None, "missed chance"):
            avoided |= {label_of(board, other) for other in (None, *free_cells(board))} - {label}
    # Of two equally grave mistakes, the later is the one that X did not forgive.
    mistakes.sort(key=lambda mistake: (_gravity(mistake.label), -_turn(mistake)))
    result = outcome.evidence.get("result")
    if result == "loss":
        lost_by = max((m for m in mistakes if m.label in _LOSING), key=_turn)
        counts[f"lost by {lost_by.label}"] += 1
    elif result == "forfeit":
        counts["lost by illegal move"] += 1
        result = "loss"
    passed = result != "loss" if result else all(m.label == "missed chance" for m in mistakes)
    return Review(result or "position", passed, mistakes, set(filter(None, avoided)), counts)


def label_of(board: str, cell: int | None) -> str | None:
    """What is wrong with a move, if anything is."""
    if cell is None or cell not in free_cells(board):
        return "illegal move"
    if cell in right_cells(board):
        return None
    if value(place(board, cell)) < 0 <= value(board):
        return label_mistake(board, cell)
    return "missed win" if winning_cells(board, LEARNER) else "missed chance"


@cache
def right_cells(board: str) -> list[int]:
    """The moves with the least chance of losing, and of those, the best chance of winning."""
    return [cell for cell in free_cells(board) if _prospect(place(board, cell)) == _prospect(board)]


@cache
def _prospect(board: str) -> tuple[float, float]:
    """The chances of not losing and of winning, where O plays as well as it can."""
    if is_over(board):
        return float(winner(board) != OPPONENT), float(winner(board) == LEARNER)
    if to_move(board) == LEARNER:
        return max(_prospect(place(board, cell)) for cell in free_cells(board))
    after = [(share, _prospect(place(board, cell))) for cell, share in move_odds(board).items()]
    safe, win = (round(sum(share * odds[i] for share, odds in after), 10) for i in range(2))
    return safe, win


def _gravity(label: str) -> int:
    return _GRAVITY.index(label) if label in _GRAVITY else len(_GRAVITY)


def _turn(mistake: Mistake) -> int:
    return -len(free_cells(mistake.task["board"]))
