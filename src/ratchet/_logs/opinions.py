"""What a flag, a rating or feedback says of a reply."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from ratchet._cases.names import truth

_FLAG = re.compile(r"(is_|user_)?(flag(ged)?|reported|escalated|failed|thumbs_down)")
_VERDICT = re.compile(
    r"(is_|user_)?(pass(ed)?|success|resolved|correct|good|helpful|label|reward|rating|score|stars"
    r"|csat|thumbs?(_up)?|vote|feedback|comments?|notes?|reason)"
)
_TOPS = (1, 5, 10, 100)
"""Of the usual scales."""


@dataclass(frozen=True, slots=True)
class Opinion:
    is_good: bool | None
    rating: float | None
    feedback: str

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        nested = (row.get(name) for name in ("metadata", "feedback"))
        fields = [
            *row.items(),
            *(f for each in nested if isinstance(each, dict) for f in each.items()),
        ]
        verdicts, ratings, words = [], [], []
        for name, value in fields:
            if value in (None, "") or isinstance(value, dict | list):
                continue
            said, number = truth(value), _number(value)
            if _FLAG.fullmatch(name):
                verdicts += [False] * (said is not False and number != 0)
            elif not (_VERDICT.fullmatch(name) or name == "value"):
                continue
            elif said is not None:
                verdicts.append(said)
            elif number is not None:
                ratings.append(number)
            words += [str(value)] * (said is None and number is None)
        return cls(min(verdicts, default=None), next(iter(ratings), None), " ".join(words))

    def on(self, scale: tuple[float, float]) -> bool | None:
        """Whether it is good. None where nobody said, or the rating is in the middle."""
        if self.is_good is not None or self.rating is None:
            return self.is_good
        share = (self.rating - scale[0]) / (scale[1] - scale[0])
        return True if share > 0.6 else False if share < 0.45 else None


def scale_of(opinions: Iterable[Opinion]) -> tuple[float, float]:
    """The smallest of the usual ones that holds every rating."""
    ratings = [opinion.rating for opinion in opinions if opinion.rating is not None]
    highest = max(ratings, default=1)
    top = next((top for top in _TOPS if highest <= top), highest)
    return min([*ratings, 1 if top == 5 else 0]), top


def _number(value: object) -> float | None:
    with suppress(ValueError):
        if math.isfinite(number := float(str(value).replace(",", "."))):
            return number
    return None
