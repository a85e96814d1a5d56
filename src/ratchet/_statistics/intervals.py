"""Estimates with their 95% intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_Z = 1.959964


@dataclass(frozen=True, slots=True)
class Interval:
    estimate: float
    low: float
    high: float

    @property
    def within_noise(self) -> bool:
        """For a difference: whether it may be none."""
        return self.low <= 0 <= self.high


def pass_rate(rates: Sequence[float]) -> Interval:
    """The mean of the cases' rates. Wilson's interval, with each case counted once."""
    cases = len(rates)
    rate = sum(rates) / cases
    middle = (cases * rate + _Z**2 / 2) / (cases + _Z**2)
    half = _Z * math.sqrt(cases * rate * (1 - rate) + _Z**2 / 4) / (cases + _Z**2)
    return Interval(rate, max(0, min(rate, middle - half)), min(1, max(rate, middle + half)))


def rate_change(changes: Sequence[float]) -> Interval:
    """The mean of paired changes in pass rate, each between -1 and 1.

    One break and one fix are added before the t interval is taken. Without them, a few cases that
    happen to agree would give an interval of no width.
    """
    estimate = sum(changes) / len(changes)
    padded = _mean([*changes, -1, 1])
    return Interval(
        estimate, max(-1, min(estimate, padded.low)), min(1, max(estimate, padded.high))
    )


def mean_change(changes: Sequence[float]) -> Interval | None:
    """The mean of paired changes in an amount, with its t interval. One change has none."""
    return _mean(changes) if len(changes) > 1 else None


def pass_all(passes: int, tries: int, k: int) -> float:
    """pass^k for one case: the chance that k of its tries, picked at random, all passed."""
    return math.comb(passes, k) / math.comb(tries, k)


def _mean(values: Sequence[float]) -> Interval:
    from scipy.special import stdtrit

    mean = float(np.mean(values))
    half = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / len(values) ** 0.5)
    return Interval(mean, mean - half, mean + half)
