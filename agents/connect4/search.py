"""Combines features of a move into rules. Nothing here knows a tactic or a position."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray

from connect4 import sample
from connect4.board import COLUMNS, Board
from connect4.checker import right_columns
from connect4.learner import position
from connect4.opponent import sound_columns

NO_COLUMN = COLUMNS
MOST_FEATURES = 2

_PER_FEATURE = 0.5
"""Each feature halves a rule's score, so that short rules win."""
_MARKS = ("OOO", "XXX", "OO", "XX", "O", "X")
_PLACES = {"lines": "its cell", "above": "the cell above"}

Columns = NDArray[np.int64]


@dataclass(frozen=True)
class Feature:
    """Whether a move has at least so many lines with these marks, or none."""

    place: str
    marks: str
    least: int

    @property
    def name(self) -> str:
        above = "_above" * (self.place == "above")
        return f"{('no_', '', 'two_')[self.least]}{self.marks.lower()}{above}"

    @property
    def words(self) -> str:
        lines = ("no line", "a line", "two lines")[self.least]
        return f"{_PLACES[self.place]} is on {lines} with just {self.marks}"

    @property
    def code(self) -> str:
        if self.least == 2:
            return f'move["{self.place}"].count("{self.marks}") >= 2'
        return f'"{self.marks}" {"in" if self.least else "not in"} move["{self.place}"]'


_FEATURES = [Feature(*each) for each in product(_PLACES, _MARKS, (0, 1, 2))]
_RULES = [rule for size in range(MOST_FEATURES + 1) for rule in combinations(_FEATURES, size)]


def candidates(mistaken: Collection[Board], current: Sequence[Columns]) -> Iterator[str]:
    """Of the rules that play rightly where O has erred, the one that gains most, then safe ones.

    An unsafe rule is worth proposing: its counter-example shows which rule must go before it.
    """
    mends = np.zeros(len(_RULES), bool)
    for board in mistaken:
        mends |= _mends(board)
    columns, rows = _on_sample(), np.arange(sample.POSITIONS)
    policy, decider = np.full(len(rows), NO_COLUMN), np.full(len(rows), len(current))
    for place, rule in reversed(list(enumerate(current))):
        policy[rule != NO_COLUMN], decider[rule != NO_COLUMN] = rule[rule != NO_COLUMN], place
    overrides = (decider[:, None] >= np.arange(len(current) + 1)).astype(float)
    gain = np.where(columns == NO_COLUMN, 0, worth()[rows, columns] - worth()[rows, policy])
    is_safe = (blunders()[rows, columns] @ overrides) == 0
    brevity = _PER_FEATURE ** np.array([len(rule) for rule in _RULES])
    gains = (gain @ overrides).round(9) * (brevity * mends)[:, None]
    for scores, most in ((gains[:, -1], 1), ((gains * is_safe).max(axis=1), 3)):
        best = np.argsort(-scores, kind="stable")[:most]
        yield from (source(_RULES[n]) for n in best if scores[n] > 0)


@cache
def worth() -> NDArray[np.float64]:
    """Of each column, and last of leaving the move to chance."""
    return np.column_stack([sample.worth(), np.nanmean(sample.worth(), axis=1)])


@cache
def blunders() -> NDArray[np.bool_]:
    """The moves that miss a win at once, or needlessly let X have one."""
    sound = (sound_columns(board) or board.columns() for board in sample.boards())
    return np.array([[c not in (*each, NO_COLUMN) for c in range(COLUMNS + 1)] for each in sound])


def source(wanted: Sequence[Feature]) -> str:
    """The rule that takes, of the moves with all these features, the one on most open lines."""
    name = "_".join(each.name for each in wanted) or "most_lines"
    words = f"Take a column if {' and '.join(each.words for each in wanted)}."
    test = f" if {' and '.join(each.code for each in wanted)}" * bool(wanted)
    return (
        f"def take_{name}(position):\n"
        f'    """{words if wanted else "Take the column on the most open lines."}"""\n'
        f'    moves = [move for move in position["moves"]{test}]\n'
        "    if moves:\n"
        '        return max(moves, key=lambda move: len(move["lines"]))["column"]'
    )


@cache
def _on_sample() -> Columns:
    return _played(sample.boards())


@cache
def _mends(board: Board) -> NDArray[np.bool_]:
    return np.isin(_played([board])[:, 0], right_columns(board))


def _played(boards: Sequence[Board]) -> Columns:
    """What each rule takes on each board. It only guides the search: the verifier runs the code."""
    lines = np.zeros((len(boards), COLUMNS), int)
    counts = {pair: lines.copy() for pair in product(_PLACES, _MARKS)}
    for row, board in enumerate(boards):
        for move in position(board)["moves"]:
            lines[row, move["column"]] = 1 + len(move["lines"])
            for (place, marks), count in counts.items():
                found = move["lines"] if place == "lines" else move["above"]
                count[row, move["column"]] = found.count(marks)
    holds = {
        f: counts[f.place, f.marks] >= f.least if f.least else counts[f.place, f.marks] == 0
        for f in _FEATURES
    }
    ranks = np.array([lines * np.logical_and.reduce([holds[f] for f in rule]) for rule in _RULES])
    return np.where(ranks.any(axis=2), ranks.argmax(axis=2), NO_COLUMN)
