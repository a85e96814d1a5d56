"""Places figures on a chart. Places are percentages, so a chart fits any width."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

_STEPS = 4


@dataclass(frozen=True, slots=True)
class Axis:
    low: float
    high: float
    step: float
    form: str = "{}"
    """Puts the unit on a tick."""

    @classmethod
    def around(cls, values: Iterable[float], form: str = "{}", least_step: float = 0) -> Self:
        """With round ticks. It always holds zero, so that a small difference looks small."""
        low, high = min(figures := [0, *values]), max(figures)
        rough = max((high - low or 1) / _STEPS, least_step)
        power = 10 ** math.floor(math.log10(rough))
        step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
        first, last = math.floor(low / step), math.ceil(high / step)
        return cls(first * step, max(last, first + 1) * step, step, form)

    def place(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def drop(self, value: float) -> float:
        """The place on an upright axis, which SVG measures from the top."""
        return round(100 - self.place(value), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        count = round((self.high - self.low) / self.step)
        decimals = max(0, -math.floor(math.log10(self.step)))
        values = (self.low + n * self.step for n in range(count + 1))
        return [(value, self.form.format(f"{value:z,.{decimals}f}")) for value in values]


PERCENT = Axis(0, 100, 25, "{}%")
