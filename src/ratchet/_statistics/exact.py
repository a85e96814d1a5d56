"""Exact one-sided tests. Each asks whether the candidate is lower than the base."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import TypeVar

import numpy as np

from ratchet._statistics.pairs import Tally

Name = TypeVar("Name")

_BETS = ((0.95, 0.05), (0.75, 0.25), (0.95, 0.45), (0.55, 0.05))
"""Pass rates, before and after, that a broken case might have."""


def fall_p_value(tallies: Iterable[Tally]) -> float:
    """The chance of so few candidate passes, were each case's passes dealt out at random.

    This is Fisher's exact test, stratified by case.
    """
    shapes: Counter[tuple[float, ...]] = Counter()
    observed = 0
    for tally, cases in Counter(tallies).items():
        fewest, chances = _dealt(tally)
        shapes[chances] += cases
        observed += (tally.candidate_passes - fewest) * cases
    return _chance_of_at_most(observed, shapes)


def fall_score(tallies: Iterable[Tally], margin: float = 0) -> float:
    """The fall past a margin, in standard deviations. It steers, and never confirms."""
    shortfall = variance = 0.0
    for (base_passes, base_tries, passes, tries), cases in Counter(tallies).items():
        total = base_tries + tries
        rate = (base_passes + passes) / total
        shortfall += cases * (rate * tries - passes - margin * tries * base_tries / total)
        variance += cases * rate * (1 - rate) * tries * base_tries / (total - 1)
    return shortfall / math.sqrt(variance) if variance else -math.inf


def fallen_groups(groups: Mapping[Name, Sequence[Tally]], alpha: float) -> list[Name]:
    """The groups of cases whose falls are confirmed, with at most `alpha` chance that any is false.

    Fisher's test with Tarone's correction: `alpha` is shared among only those groups that have
    enough passes and failures to reach their share.
    """
    kinds = Counter(map(tuple, groups.values()))
    smallest = {kind: math.prod(_dealt(tally)[1][0] for tally in kind) for kind in kinds}
    shares = 1
    while sum(count for kind, count in kinds.items() if smallest[kind] <= alpha / shares) > shares:
        shares += 1
    fallen = {kind for kind in kinds if fall_p_value(kind) <= alpha / shares}
    return [name for name, tallies in groups.items() if tuple(tallies) in fallen]


@cache
def e_value(fresh: Tally) -> float:
    """The evidence that a case is broken: a likelihood ratio over its pairs of runs.

    If the candidate is no worse, no pair raises its expected value, so the chance that it ever
    reaches W is at most 1 / W, however often one looks.
    """

    def gain(passes: int, tries: int, rate: float, even: float) -> float:
        return passes * math.log(rate / even) + (tries - passes) * math.log((1 - rate) / (1 - even))

    logs = [
        gain(*fresh[:2], before, (before + after) / 2)
        + gain(*fresh[2:], after, (before + after) / 2)
        for before, after in _BETS
    ]
    return sum(map(math.exp, logs)) / len(logs)


def lower_p_value(differences: Sequence[float]) -> float:
    """The chance of so low a sum, were each difference as likely to have had the other sign.

    Sizes are rounded up to a few steps, which keeps the test exact and makes it quick.
    """
    if not (sizes := [difference for difference in differences if difference]):
        return 1
    step = max(map(abs, sizes)) / max(1, min(64, 20_000 // len(sizes)))
    weights = [math.ceil(abs(size) / step) for size in sizes]
    shapes = {(0.5, *[0.0] * (weight - 1), 0.5): n for weight, n in Counter(weights).items()}
    return _chance_of_at_most(sum(w for w, s in zip(weights, sizes, strict=True) if s > 0), shapes)


@cache
def _dealt(tally: Tally) -> tuple[int, tuple[float, ...]]:
    """The fewest passes that the candidate could have been dealt, and each count's chance."""
    base_passes, base_tries, candidate_passes, tries = tally
    passes = base_passes + candidate_passes
    counts = range(max(0, passes - base_tries), min(passes, tries) + 1)
    ways = [math.comb(tries, count) * math.comb(base_tries, passes - count) for count in counts]
    total = sum(ways)
    return counts[0], tuple(way / total for way in ways)


def _chance_of_at_most(limit: int, shapes: Mapping[tuple[float, ...], int]) -> float:
    """For a sum of independent counts, given how many there are of each distribution."""
    size = 1 << sum((len(shape) - 1) * times for shape, times in shapes.items()).bit_length()
    spectrum = np.ones(size // 2 + 1, complex)
    for shape, times in shapes.items():
        spectrum *= np.fft.rfft(shape, size) ** times
    chances = np.fft.irfft(spectrum, size) if size > 1 else np.ones(1)
    return float(np.clip(chances[: limit + 1].sum(), 0, 1))
