"""What `ratchet check` reports."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Topic: TypeAlias = Literal[
    "install", "keys", "config", "no-checks", "duplicates", "do-nothing", "holdout", "instructions"
]


@dataclass(frozen=True, slots=True)
class Diagnostic:
    kind: Topic
    message: str
    fix: str
    cases: Sequence[str] = ()
    level: Literal["problem", "warning"] = "problem"
    """A problem is shown to spoil a verdict. A warning might."""


@dataclass(frozen=True, slots=True)
class Estimate:
    version: str
    cases: int
    gate_runs: tuple[int, int]
    """If its first look settles it, and if it takes every look. Retests come on top."""
    run_cost: float | None
    """Dollars, or None where they are unknown."""
    eval_cost: float | None
    gate_cost: tuple[float, float] | None
    basis: str


@dataclass(frozen=True, slots=True)
class Arrival:
    part: str
    provider: str
    arrives: bool | None
    """Whether a mark in it reached the model. None where that could not be tried."""


@dataclass(frozen=True, slots=True)
class Checkup:
    findings: Sequence[Diagnostic]
    cases: int = 0
    estimates: Sequence[Estimate] = ()
    eval_runs: int = 0
    eval_cost: float | None = None
    notes: Sequence[str] = ()
    """What could not be tested or priced."""
    parts: Sequence[Arrival] = ()
    """The text that may be revised."""
    format: int = 1

    @property
    def problems(self) -> int:
        return sum(finding.level == "problem" for finding in self.findings)
