"""What the search can say about a free cell. Nothing here knows a tactic or a position."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tictactoe.board import CENTRE
from tictactoe.learner import position
from tictactoe.tree import BOARDS, LEGAL


@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    words: str
    code: str
    holds: NDArray[np.bool_]
    """For each cell of each of BOARDS. It only guides the search: the proof runs the code."""


def features() -> Iterator[Feature]:
    kinds = np.full(LEGAL.shape, "", "U6")
    lines = np.full((*LEGAL.shape, 4), "-", "U2")
    turns = np.zeros(LEGAL.shape, int)
    centres = np.full(LEGAL.shape, "", "U1")
    for row, seen in enumerate(map(position, BOARDS)):
        turns[row], centres[row] = seen["turn"], seen["board"][CENTRE]
        for move in seen["moves"]:
            kinds[row, move["cell"]] = move["kind"]
            lines[row, move["cell"], : len(move["lines"])] = move["lines"]

    for article, kind in (("the", "centre"), ("a", "corner"), ("an", "edge")):
        yield Feature(kind, f"it is {article} {kind}", f'move["kind"] == "{kind}"', kinds == kind)
    for marks in ("OO", "XX", "O", "X", "OX", ""):
        yield from _line_counts(marks, (lines == marks).sum(axis=2))
    for turn in range(1, 6):
        code = f'position["turn"] == {turn}'
        yield Feature(f"turn_{turn}", f"this is turn {turn}", code, turns == turn)
    for mark in "OX":
        code = f'position["board"][{CENTRE}] == "{mark}"'
        yield Feature(f"{mark.lower()}_in_centre", f"{mark} has the centre", code, centres == mark)


def _line_counts(marks: str, count: NDArray[np.int64]) -> Iterator[Feature]:
    name = marks.lower() or "empty"
    holds, hold = (
        (f"holds just {marks}", f"hold just {marks}") if marks else ("is empty", "are empty")
    )
    some, none = f'"{marks}" in move["lines"]', f'"{marks}" not in move["lines"]'
    two = f'move["lines"].count("{marks}") >= 2'
    yield Feature(f"{name}_line", f"one of its lines {holds}", some, count > 0)
    yield Feature(f"two_{name}_lines", f"two of its lines {hold}", two, count > 1)
    yield Feature(f"no_{name}_line", f"none of its lines {holds}", none, count == 0)


def source(wanted: Sequence[Feature]) -> str:
    """The rule that takes the first free cell with all these features."""
    if not wanted:
        return (
            "def take_first_free_cell(position):\n"
            '    """Take the first free cell."""\n'
            '    return position["moves"][0]["cell"]'
        )
    return (
        f"def take_{'_'.join(each.name for each in wanted)}(position):\n"
        f'    """Take a cell if {" and ".join(each.words for each in wanted)}."""\n'
        '    for move in position["moves"]:\n'
        f"        if {' and '.join(each.code for each in wanted)}:\n"
        '            return move["cell"]'
    )
