"""How likely a change is, given what cases are like in this suite.

These are Bayes factors under a prior that is fitted to the suite. They steer the spending, and may
clear a candidate. They never confirm harm, so no false block depends on the prior.
"""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ratchet._statistics.pairs import Tally

_RATES = np.array([0.005, 0.03, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.97, 0.995])
_USUAL = np.array([1.0, 0.5, 0.4, 0.4, 0.3, 0.3, 0.3, 0.5, 0.7, 1.6, 2.0])
"""So many imagined cases at each rate. Most cases of most agents nearly always pass or fail."""
_LEFT = (0.02, 0.5)
"""The share of its passes that a broken case keeps."""
_LEAST_FALL = 0.4
_BROAD_FALL = 0.1
_FITTING_STEPS = 12


class Beliefs:
    def __init__(self, tallies: Iterable[Tally]) -> None:
        """Fits the shares of the pass rates to the base's runs, by expectation-maximisation."""
        kinds = Counter(tally[:2] for tally in tallies)
        chances = np.array([_chance(*kind) for kind in kinds]).reshape(-1, len(_RATES))
        cases = np.array(list(kinds.values()))
        self._prior = _USUAL
        for _ in range(_FITTING_STEPS):
            self._prior = _USUAL + self._prior * ((cases / (chances @ self._prior)) @ chances)
        self.broken = cache(self._broken)
        self.mended = cache(self._mended)
        self.rate = cache(self._rate)

    def _broken(self, tally: Tally) -> float:
        """For the claim that the case lost half of its passes or more."""
        return self._factor(tally, _if_broken(*tally[2:]))

    def _mended(self, tally: Tally) -> float:
        """For the claim that it lost half of its failures or more."""
        passes, tries = tally[2:]
        return self._factor(tally, _if_broken(tries - passes, tries)[::-1])

    def broad_fall(self, tallies: Iterable[Tally]) -> float:
        """The logarithm of the factor for the claim that every case lost a tenth of its passes."""
        return sum(
            cases * math.log(self._factor(tally, _chance(*tally[2:], keeps=1 - _BROAD_FALL)))
            for tally, cases in Counter(tallies).items()
        )

    def _rate(self, tally: Tally) -> float:
        """The case's likely pass rate, if nothing has changed."""
        weights = self._prior * _chance(*tally[:2]) * _chance(*tally[2:])
        return float(weights @ _RATES / weights.sum())

    def _factor(self, tally: Tally, if_changed: NDArray[np.float64]) -> float:
        base = self._prior * _chance(*tally[:2])
        return float(base @ if_changed / (base @ _chance(*tally[2:]) + 1e-300))


@cache
def _chance(passes: int, tries: int, keeps: float = 1) -> NDArray[np.float64]:
    """Of these results, at each rate."""
    rates = _RATES * keeps
    return np.asarray(rates**passes * (1 - rates) ** (tries - passes))


@cache
def _if_broken(passes: int, tries: int) -> NDArray[np.float64]:
    ways = [_chance(passes, tries, left) * (_RATES * (1 - left) >= _LEAST_FALL) for left in _LEFT]
    return np.asarray(np.mean(ways, axis=0))
