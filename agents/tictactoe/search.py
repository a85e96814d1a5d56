"""Combines features into rules that play rightly where O has made a mistake."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from tictactoe.checker import right_cells
from tictactoe.features import Feature, features, source
from tictactoe.tree import (
    BOARDS,
    LEGAL,
    LOSS,
    NO_CELL,
    ROUNDING,
    ROWS,
    THROWS_AWAY,
    Cells,
    Numbers,
    prospects,
    reach,
)

MOST_FEATURES = 3

_PER_FEATURE = 0.5
"""Each feature halves a rule's score, so that short rules win."""
_WORTH = np.array([-100, 1, -1e-4])
"""Of LOSS, WIN and ASKED."""


def candidates(mistaken: Collection[str], current: Sequence[Cells]) -> Iterator[str]:
    """The shortest rule that gains, then those that gain most, then those that also look safe.

    An unsafe rule is worth proposing: its counter-example shows which rule must go before it.
    """
    rules, cells = _every_rule()
    mends = np.zeros(len(rules), bool)
    for board in mistaken:
        mends |= np.isin(cells[:, ROWS[board]], right_cells(board))
    promise, safe = _promise(cells[mends], current)
    brevity = _PER_FEATURE ** np.array([len(rule) for rule in rules])[mends]
    bold = promise[:, -1] * brevity
    careful = (promise * safe).max(axis=1) * brevity
    for scores, most in (((bold > 0) * brevity, 1), (bold, 2), (careful, 4)):
        for best in np.argsort(-scores, kind="stable")[:most]:
            if scores[best] > 0:
                yield source(rules[np.flatnonzero(mends)[best]])


@cache
def _every_rule() -> tuple[list[tuple[Feature, ...]], NDArray[np.int8]]:
    """The shortest of each set of rules that play alike, and the cells that it takes."""
    known = list(features())
    distinct: dict[bytes, tuple[Feature, ...]] = {}
    for size in range(MOST_FEATURES + 1):
        for wanted in combinations(known, size):
            holds = np.logical_and.reduce([LEGAL, *(each.holds for each in wanted)])
            cells = np.where(holds.any(axis=1), holds.argmax(axis=1), NO_CELL).astype(np.int8)
            distinct.setdefault(cells.tobytes(), wanted)
    return list(distinct.values()), np.array([np.frombuffer(key, np.int8) for key in distinct])


def _promise(
    cells: NDArray[np.int8], current: Sequence[Cells]
) -> tuple[Numbers, NDArray[np.bool_]]:
    """For each rule at each place in the list: its likely gain, and whether it looks safe.

    A rule must gain in real games, but is ranked by its gain over all positions. Ranking by real
    games favours quirks that the proof would later forbid any general rule to replace.
    """
    policy, decider = np.full(len(BOARDS), NO_CELL), np.full(len(BOARDS), len(current))
    for place, rule in reversed(list(enumerate(current))):
        applies = rule != NO_CELL
        policy[applies], decider[applies] = rule[applies], place
    overrides = (decider[:, None] >= np.arange(len(current) + 1)).astype(float)

    def total(of_move: NDArray[np.generic]) -> Numbers:
        padded = np.column_stack([of_move, np.zeros(len(BOARDS))])  # NO_CELL picks the zeros.
        return np.asarray(padded[np.arange(len(BOARDS)), cells] @ overrides)

    now, after = prospects(policy)
    change = after - now[:, None]
    gain = change @ _WORTH
    in_games, overall = total(gain * reach(policy)[:, None]), total(gain) / len(BOARDS)
    # The small terms order the rules that gain only in real games.
    promise = np.where(in_games > ROUNDING, overall.clip(0) + in_games / 1e6 + 1e-9, 0)
    return promise.round(12), total((change[..., LOSS] > ROUNDING) | THROWS_AWAY) == 0
