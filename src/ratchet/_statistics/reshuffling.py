"""Whether a revision's mended cases are more than reshuffling would give.

Any change to a prompt breaks some passes, and mends about as many failures, here and there. A real
mend takes many of the failures that have one cause. This steers a search, and confirms nothing.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_RATES = np.array([0.003, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5])
"""Shares of the passes that reshuffling may break."""
_USUAL = np.array([0.2, 0.15, 0.15, 0.2, 0.1, 0.1, 0.1])
_UNLIKE_THE_OTHERS = 0.1
"""The chance that a revision reshuffles at another rate than the earlier ones did."""
_REACH = np.array([[0.1], [0.4]])
"""Shares of the causes that a real mend may deal with."""
_DEPTHS = (0.5, 0.95, 0.95)
"""Shares of such a cause's failures that it may mend."""


class Flips(NamedTuple):
    """Of a version's failures, or of its passes, under a revision."""

    flipped: int
    tried: int

    def chance(self, rates: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(rates**self.flipped * (1 - rates) ** (self.tried - self.flipped))


def mend_factor(
    causes: Iterable[Flips], broken: Flips, usually_broken: Flips, passes_per_failure: float
) -> float:
    """The Bayes factor for a real mend. `usually_broken` counts the passes of earlier revisions."""
    usual = _USUAL * usually_broken.chance(_RATES)
    prior = usual / (usual.sum() or 1) + _UNLIKE_THE_OTHERS * _USUAL
    lucky = np.minimum(_RATES * passes_per_failure, 0.75)
    if_luck = prior * broken.chance(_RATES)
    if_real = if_luck * np.ones_like(_REACH)
    for cause in causes:
        missed = cause.chance(lucky)
        mended = np.mean([cause.chance(lucky + (1 - lucky) * d) for d in _DEPTHS], axis=0)
        if_luck, if_real = if_luck * missed, if_real * (missed + _REACH * (mended - missed))
    return float(if_real.sum() / len(_REACH) / (if_luck.sum() + 1e-300))
