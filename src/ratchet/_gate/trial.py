"""Runs two versions side by side, in pairs, for as long as a question about them is open.

The gate asks whether these cases got worse, and `improve` whether the candidate is better in
general. Each draws pairs, tests them at planned points, and stops as soon as it can tell.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from random import Random
from typing import TypeAlias

from ratchet._gate.rules import Finding
from ratchet._results.records import Run
from ratchet._statistics.pairs import BASE, CANDIDATE, Pair

Supply: TypeAlias = Callable[[Sequence[tuple[int, str]], Callable[[Run], bool]], Sequence[Run]]
"""Makes one run for each side and case id, in order. It may stop once the test is true of one."""


class SettledError(Exception):
    """One run settles the matter, with no need of statistics."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


class Trial:
    def __init__(self, supply: Supply, settles: Callable[[Run], Finding | None]) -> None:
        self.pairs: dict[str, list[tuple[Run, Run]]] = defaultdict(list)
        """The valid ones, by case."""
        self._supply, self._settles = supply, settles
        self._chance = Random(0)

    def draw(self, cases: Sequence[str]) -> list[Pair | None]:
        """One more pair of each case. None is a pair with an invalid run.

        Chance picks which version goes first, or a warm cache would pass for a saving.
        """
        orders = [self._chance.choice((1, -1)) for _ in cases]
        sides = ((BASE, CANDIDATE)[::order] for order in orders)
        runs = self.run(
            [(side, case) for case, two in zip(cases, sides, strict=True) for side in two]
        )
        drawn: list[Pair | None] = []
        for place, (case, order) in enumerate(zip(cases, orders, strict=True)):
            before, after = runs[2 * place : 2 * place + 2][::order]
            if valid := not (before.error or after.error):
                self.pairs[case].append((before, after))
            drawn.append((before.sample, after.sample) if valid else None)
        return drawn

    def run(self, wanted: Sequence[tuple[int, str]]) -> Sequence[Run]:
        runs = self._supply(wanted, lambda run: self._settles(run) is not None)
        for finding in filter(None, map(self._settles, runs)):
            raise SettledError(finding)
        return runs
