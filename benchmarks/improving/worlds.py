"""Scripted agents and revisers. Every optimiser gets the same ones.

A prompt is a list of lines. A case is of one kind, and its chance to pass depends on the rules and
the harmful lines that the prompt holds for that kind.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256
from random import Random
from string import ascii_lowercase

START = "Answer the request."

_FEEDBACK = re.compile(r"Mishandled the topic (\w+)\.")


@dataclass(frozen=True)
class Kind:
    name: str
    weight: float
    chances: tuple[float, ...]
    """To pass with none of its rules in the prompt, with one, and so on."""


@dataclass(frozen=True)
class World:
    name: str
    cases: int
    kinds: tuple[Kind, ...]
    insight: float
    """The reviser's chance to supply the next rule for a kind of failure that it is shown."""
    harm: float
    """Its chance, with each new rule, to add a harmful line too."""
    repair: float
    """Its chance to remove a harmful line, when shown a failure of that line's kind."""
    harmed: float = 0.2
    """The chance to pass of a kind that has a harmful line."""
    spill: float = 0
    """What each harmful line takes from every other kind."""
    attention: int = 1000
    """The most kinds of failure that the reviser deals with at once."""
    tinkers: bool = False
    """Whether it adds a line that does nothing when it has no rule to give."""
    churn: float | None = None
    """Makes the agent deterministic: each line draws this share of the cases' luck anew."""

    def roll(self, prompt: str, case: str, luck: Random) -> float:
        """A run passes if this is below its chance."""
        if self.churn is None:
            return luck.random()
        first, *others = filter(None, prompt.splitlines())
        touching = [line for line in others if _fixed(f"{line} touches {case}") < self.churn]
        return _fixed(f"{[first, *touching]} {case}")

    def draw(self, seed: int) -> list[Kind]:
        """A suite of cases."""
        weights = [kind.weight for kind in self.kinds]
        return Random(f"cases {seed}").choices(self.kinds, weights, k=self.cases)

    def chance(self, prompt: str, kind: Kind) -> float:
        rules, harms = _read(prompt)
        if kind.name in harms:
            return min(self.harmed, kind.chances[0])
        learnt = min(rules.count(kind.name), len(kind.chances) - 1)
        return max(0, kind.chances[learnt] - self.spill * len(harms))

    def true_rate(self, prompt: str) -> float:
        """Over the kinds themselves, not over the cases that were drawn."""
        passes = sum(kind.weight * self.chance(prompt, kind) for kind in self.kinds)
        return passes / sum(kind.weight for kind in self.kinds)

    def revise(self, prompt: str, feedback: Iterable[str], luck: Random) -> list[str]:
        """The next prompt's lines. Each kind of failure in the feedback gets one chance."""
        lines = prompt.splitlines()
        rules, _ = _read(prompt)
        shown = dict.fromkeys(name for text in feedback for name in _FEEDBACK.findall(text))
        kinds = {kind.name: kind for kind in self.kinds}
        for name in list(shown)[: self.attention]:
            if _harm(name) in lines and luck.random() < self.repair:
                lines.remove(_harm(name))
            learnt = rules.count(name)
            if learnt < len(kinds[name].chances) - 1 and luck.random() < self.insight:
                lines.append(f"Rule {learnt + 1} for {name}.")
                victim = _harm(luck.choice(self.kinds).name)
                if luck.random() < self.harm and victim not in lines:
                    lines.append(victim)
        if self.tinkers and lines == prompt.splitlines():
            lines.append(f"Take care, {''.join(luck.choices(ascii_lowercase, k=8))}.")
        return lines


def feedback(kind: Kind) -> str:
    return f"Mishandled the topic {kind.name}."


def _fixed(key: str) -> float:
    return int.from_bytes(sha256(key.encode()).digest()[:6]) / 2**48


def _harm(name: str) -> str:
    return f"Cut corners on {name}."


@lru_cache(maxsize=256)
def _read(prompt: str) -> tuple[list[str], list[str]]:
    return re.findall(r"Rule \d for (\w+)\.", prompt), re.findall(r"corners on (\w+)\.", prompt)


def _kinds(specs: Sequence[tuple[float, tuple[float, ...]]]) -> tuple[Kind, ...]:
    names = (first + second for first in ascii_lowercase for second in ascii_lowercase)
    return tuple(Kind(name, *spec) for name, spec in zip(names, specs, strict=False))


REFERENCE = World(
    "reference",
    cases=110,
    kinds=_kinds([(1, (0.35, 0.95))] * 12 + [(1, (0.95,))] * 8),
    insight=0.6,
    harm=0.15,
    repair=0.6,
)

# Many cases, most of them rare, and an agent that hardly varies. Every third kind lacks its rule,
# one in ten can never pass, and the reviser makes few edits at a time.
LONG_TAIL = World(
    "long tail",
    cases=300,
    kinds=_kinds(
        [
            (1 / (rank + 3), (0.02,) if rank % 10 == 9 else (0.02, 0.99)[min(rank % 3, 1) :])
            for rank in range(60)
        ]
    ),
    insight=0.7,
    harm=0.05,
    repair=0.6,
    attention=3,
)

# Few cases and a noisy agent. A kind needs three rules in turn, the reviser is often wrong, and
# its harm spreads to every kind and is seldom undone.
TREACHEROUS = World(
    "treacherous",
    cases=60,
    kinds=_kinds([(1, (0.3, 0.5, 0.7, 0.9))] * 4 + [(1, (0.8,))] * 2),
    insight=0.5,
    harm=0.25,
    repair=0.3,
    spill=0.03,
)

WORLDS = (REFERENCE, LONG_TAIL, TREACHEROUS)

# The prompt makes no difference, and the reviser always has something to add.
NO_GAIN = replace(REFERENCE, name="no gain", kinds=_kinds([(1, (0.5,))] * 20), tinkers=True)

# As a real model at temperature 0: no dice, and every new line reshuffles a fifth of the cases.
CHURN = replace(NO_GAIN, name="churn", cases=300, harm=0, churn=0.2)

# The same, but 15% of the cases fail until the reviser finds their one rule.
CHURN_AND_GAIN = replace(
    CHURN, name="churn and a gain", kinds=_kinds([(3, (0, 1))] + [(1, (0.5,))] * 17)
)
