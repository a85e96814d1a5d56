"""Grades the referee's record of a game."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "agents"))

from connect4.board import Board
from connect4.checker import label_of, problem
from connect4.referee import Move, Setup
from ratchet import Check, Problem, Transcript


def game(run: Transcript, setup: Setup, expected: None) -> list[Check]:
    moves: list[Move] = run.evidence["moves"]
    mistakes = [move for move in moves if label_of(Board.after(move["after"]), move["column"])]
    illegal = [problem(move) for move in mistakes if not move["legal"]]
    loss = []
    if run.evidence["result"] in ("loss", "forfeit"):
        loss = [problem(mistakes[-1]) if mistakes else Problem("O lost with no plain mistake.")]
    return [Check.of("legal_moves", illegal), Check.of("no_loss", loss)]
