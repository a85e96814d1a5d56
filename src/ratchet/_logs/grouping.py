"""Groups near-duplicate texts in linear time, and picks groups that differ from one another."""

import math
import re
import zlib
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

ALIKE = 0.7
"""The share of their words that near-duplicates have in common."""

_BANDS, _ROWS = 8, 3
"""Of MinHash. Two texts that are just alike enough meet 96 times in 100."""
_RIVALS = 4
"""The groups that one band's value remembers."""
_POOL = 20
"""Groups to choose from, for each that is wanted."""
_MULTIPLIERS = np.random.default_rng(0).integers(2**63, size=(_BANDS * _ROWS, 1), dtype="u8") | 1
_WORD = re.compile(r"[\u3040-\u9fff]|\w+")
_HAS_A_DIGIT = re.compile(r"\w*\d\w*")

Words = frozenset[int]


@dataclass(slots=True, eq=False)
class Cluster:
    words: Words
    """Those of its first member."""
    members: list[int] = field(default_factory=list)


def words_of(text: str) -> Words:
    """Ids and amounts are all one word."""
    words = _WORD.findall(_HAS_A_DIGIT.sub("0", text[:2_000].casefold())) or [text]
    return frozenset(zlib.crc32(word.encode()) for word in words)


def grouped(texts: Iterable[Words]) -> list[Cluster]:
    known: dict[Words, Cluster] = {}
    bands: dict[bytes, deque[Cluster]] = {}
    for place, words in enumerate(texts):
        if words not in known:
            least = (_MULTIPLIERS * np.fromiter(words, "u8")).min(axis=1).reshape(_BANDS, _ROWS)
            keys = [band.tobytes() for band in least]
            met = dict.fromkeys(group for key in keys for group in bands.get(key, ()))
            alike = next((group for group in met if _likeness(group.words, words) >= ALIKE), None)
            known[words] = alike or Cluster(words)
            for key in () if alike else keys:
                bands.setdefault(key, deque(maxlen=_RIVALS)).append(known[words])
        known[words].members.append(place)
    return list(dict.fromkeys(known.values()))


def varied(groups: Sequence[Cluster], count: int, chosen: Sequence[Cluster] = ()) -> list[Cluster]:
    """Each time, the one that is least like any so far. A large group counts for more."""

    def worth(group: Cluster) -> float:
        return (1 - nearest[group]) * math.log(2 + len(group.members))

    pool = sorted(groups, key=lambda group: -len(group.members))[: _POOL * count]
    nearest = {g: max((_likeness(g.words, c.words) for c in chosen), default=0.0) for g in pool}
    picked: list[Cluster] = []
    while nearest and len(picked) < count:
        picked.append(last := max(nearest, key=worth))
        del nearest[last]
        nearest = {g: max(near, _likeness(g.words, last.words)) for g, near in nearest.items()}
    return picked


def _likeness(one: Words, other: Words) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared)
