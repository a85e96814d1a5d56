"""Finds which hunks of a change break a case, by running it with some of them. Pure."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Literal, TypeAlias

Cause: TypeAlias = Literal["alone", "together", "each", "unknown"]
"""One hunk does the harm; several do it only together; each of several does; or none was found."""

MOST_RUNS = 40

_SURE = 0.85
_SUREST = 0.9
"""No case is taken to pass or fail more steadily."""
_LEAST_GAP = 0.25
_CONFIRMED, _REFUTED = 30, 100
"""Likelihood ratios: for what the search expects, and against it."""


class _OutOfRunsError(Exception):
    pass


def rates(base: Sequence[bool], candidate: Sequence[bool]) -> tuple[float, float] | None:
    """From each version's results on the case. None where they are too close to search between."""
    good, bad = ((sum(side) + 0.3) / (len(side) + 0.6) for side in (base, candidate))
    return (min(good, _SUREST), max(bad, 1 - _SUREST)) if good - bad >= _LEAST_GAP else None


def find(
    hunks: int, passes: Callable[[frozenset[int]], bool], rates: tuple[float, float], runs: int
) -> tuple[Cause, list[int]]:
    """`passes` runs the case once, with only these hunks. `rates` are with none and with all.

    No hunk is named unless to revert it, with any others that are named, mends the case.
    """
    search, found = _Search(hunks, passes, rates, runs), list[int]()
    with suppress(_OutOfRunsError):
        while len(found) < hunks:
            found.append(search.first_harm([n for n in range(hunks) if n not in found]))
            if search.mends(found[-1:]):
                return search.with_partner(found[-1])
            if len(found) > 1 and search.mends(found):
                needed = search.fewest(found)
                return "each" if len(needed) > 1 else "alone", sorted(needed)
    return "unknown", []


class _Search:
    def __init__(
        self,
        hunks: int,
        passes: Callable[[frozenset[int]], bool],
        rates: tuple[float, float],
        runs: int,
    ) -> None:
        self._all, self._passes, self._runs = frozenset(range(hunks)), passes, runs
        self._good, self._bad = rates

    def first_harm(self, hunks: Sequence[int], beside: Sequence[int] = ()) -> int:
        """Bisects with a chance for each hunk, so that a stray result is outweighed in time."""
        chances = [1 / len(hunks)] * len(hunks)
        while max(chances) < _SURE:
            sums = list(accumulate(chances[:-1]))
            cut = 1 + min(range(len(sums)), key=lambda place: abs(sums[place] - 0.5))
            sound = self._odds([*beside, *hunks[:cut]])
            chances = [*chances[:cut], *(chance * sound for chance in chances[cut:])]
            total = math.fsum(chances)
            chances = [chance / total for chance in chances]
        return hunks[chances.index(max(chances))]

    def mends(self, reverted: Sequence[int]) -> bool:
        return self._is_sound([*self._all - {*reverted}], _CONFIRMED, _REFUTED)

    def with_partner(self, hunk: int) -> tuple[Cause, list[int]]:
        others = sorted(self._all - {hunk})
        with suppress(_OutOfRunsError):
            if not (others and self._is_sound([hunk], _REFUTED, _CONFIRMED)):
                return "alone", [hunk]
            with suppress(_OutOfRunsError):
                if self.mends([partner := self.first_harm(others, [hunk])]):
                    return "together", sorted([hunk, partner])
            return "together", [hunk]
        return "alone", [hunk]

    def fewest(self, found: Sequence[int]) -> list[int]:
        """A hunk may have failed the case only for want of another, as half of a renaming does."""
        needed = list(found)
        for hunk in found:
            if (rest := [other for other in needed if other != hunk]) and self.mends(rest):
                needed = rest
        return needed

    def _is_sound(self, applied: Sequence[int], to_say_yes: float, to_say_no: float) -> bool:
        odds = 1.0
        while 1 / to_say_no < odds < to_say_yes:
            odds *= self._odds(applied)
        return odds > 1

    def _odds(self, applied: Sequence[int]) -> float:
        """One run's likelihood ratio, for these hunks doing no harm."""
        if self._runs <= 0:
            raise _OutOfRunsError
        self._runs -= 1
        if self._passes(frozenset(applied)):
            return self._good / self._bad
        return (1 - self._good) / (1 - self._bad)
