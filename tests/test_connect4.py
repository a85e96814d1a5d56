"""Connect Four: its rules, its checker, and what learning gains on games that it never saw."""

from random import Random

import pytest

from connect4 import checker, sample
from connect4.board import Board
from connect4.learning import course
from connect4_seeds import losses
from ratchet._learn.rulebook import RefutedError, Rulebook
from ratchet._rules.source import read_rule
from support.project import ROOT


def has_four(rows, mark):
    def at(row, column):
        return 0 <= row < 6 and 0 <= column < 7 and rows[row][column] == mark

    steps = ((0, 1), (1, 0), (1, 1), (1, -1))
    starts = [(row, column) for row in range(6) for column in range(7)]
    return any(all(at(r + n * y, c + n * x) for n in range(4)) for r, c in starts for y, x in steps)


def test_the_bits_agree_with_a_plain_reading_of_the_board():
    chance, ends = Random(0), 0
    for _ in range(25):
        board = Board()
        while board.columns():
            wins = [c for c in board.columns() if has_four(board.play(c).rows(), board.to_move)]
            assert board.wins() == wins
            ends += bool(wins)
            if (column := chance.choice(board.columns())) in wins:
                break
            board = board.play(column)
    assert ends > 25


@pytest.mark.parametrize(
    ("after", "column", "label"),
    [
        ("010101", 0, None),
        ("010101", 1, "missed win"),
        ("016151", 0, "missed block"),
        ("6263", 0, "fork trap"),
        ("6263", 1, None),
        ("000000", 0, "illegal move"),
    ],
)
def test_a_move_gets_its_label(after, column, label):
    assert checker.label_of(Board.after(after), column) == label


def test_the_verifier_refuses_a_rule_that_ignores_a_threat():
    code = 'def first(position):\n    """First."""\n    return position["moves"][0]["column"]'
    with pytest.raises(RefutedError, match="misses a win or gives X one"):
        Rulebook(course.verifier).offer(read_rule(code, "model"))
    assert len(set(sample.boards())) == sample.POSITIONS


def test_the_learned_rules_alone_lose_at_most_half_as_often_as_chance(suite):
    suite.keep_only()
    report = suite.report("learn", "connect4")
    learned = (suite.path / report["version"]).read_text()
    assert learned == (ROOT / "agents/connect4/instructions/r1.md").read_text()
    assert "a test and not a proof" in report["proof"]
    unseen = range(700_000, 700_040)
    assert losses(learned, unseen) <= losses("", unseen) / 2
