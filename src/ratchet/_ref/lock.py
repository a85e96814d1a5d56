"""`ratchet.lock`: what the suite held, how each case did, and why a person accepted that.

It is JSON Lines: a header, and then a line for each case.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePath
from statistics import fmean
from typing import Annotated, Any

from annotated_types import Ge, Le

from ratchet._errors import InputError, check_format
from ratchet._files import MEGABYTE, digest, read_text
from ratchet._ref.demands import Demand, Demands
from ratchet._results.records import Column
from ratchet._secrets import redact
from ratchet._statistics.pairs import Sample

NAME = "ratchet.lock"
FORMAT = 1
MOST_RUNS = 100
"""Of one case."""

_Count = Annotated[int, Ge(0), Le(MOST_RUNS)]


@dataclass(frozen=True, slots=True)
class Result:
    """How one version did on one case. Figures are means."""

    passed: _Count
    runs: _Count
    checks: Mapping[str, tuple[_Count, float]] = field(default_factory=dict)
    """The passes and the score of each."""
    cost: float | None = None
    tokens: float | None = None

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> "Result":
        checks = {}
        for name in dict.fromkeys(name for sample in samples for name in sample.scores):
            graded = [sample for sample in samples if name in sample.scores]
            score = round(fmean(sample.scores[name] for sample in graded), 3)
            checks[name] = sum(name not in sample.failed for sample in graded), score
        cost, tokens = (_mean([getattr(s, name) for s in samples]) for name in ("cost", "tokens"))
        return cls(sum(sample.passed for sample in samples), len(samples), checks, cost, tokens)

    @property
    def rate(self) -> float:
        return self.passed / max(1, self.runs)

    def samples(self) -> list[Sample]:
        """Runs that would give this result."""
        scores = {name: score for name, (_, score) in self.checks.items()}
        return [
            Sample(n < self.passed, self.cost, self.tokens, None, scores, self._failed(n))
            for n in range(self.runs)
        ]

    def _failed(self, run: int) -> frozenset[str]:
        return frozenset(name for name, (passes, _) in self.checks.items() if run >= passes)


@dataclass(frozen=True, slots=True)
class Level:
    """One column, as it was measured."""

    label: str
    provider: str
    text: str
    """A digest of the prompt."""
    results: Mapping[str, Result]
    """By case."""

    @property
    def pass_rate(self) -> float:
        return fmean([result.rate for result in self.results.values()] or [0])


@dataclass(frozen=True, slots=True)
class Lock:
    config: str
    """The name of the config that it measured. It says nothing of another in the folder."""
    time: str
    reason: str
    model: str | None
    """As the user named it."""
    tree: str | None
    """git's name for the files that were measured. Only the clone that measured them has it."""
    demands: Demands
    levels: Sequence[Level]

    @classmethod
    def read(cls, path: Path) -> "Lock | None":
        return cls.parse(read_text(path, 200 * MEGABYTE), path.name) if path.exists() else None

    @classmethod
    def parse(cls, text: str, name: str) -> "Lock":
        from pydantic import TypeAdapter

        try:
            header, *lines = (json.loads(line) for line in text.split("\n") if line.strip())
            check_format(name, header["format"], FORMAT)
            if len(lines) != header["cases"]:
                raise ValueError
            levels = [
                level | {"results": _results(lines, level["label"])} for level in header["versions"]
            ]
            demands = {
                "cases": {line["case"]: line for line in lines},
                "graders": header["graders"],
                "hooks": header["hooks"],
            }
            return TypeAdapter(cls).validate_python(header | {"demands": demands, "levels": levels})
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            raise InputError(
                f"{name} is damaged, as by a merge conflict. `ratchet accept` writes a new one."
            ) from None

    def level_for(
        self, provider: str, text: str, label: str, cases: Collection[str]
    ) -> Level | None:
        """That of the same text, or else of the same file, or else the best on these cases."""

        def likeness(level: Level) -> tuple[bool, bool, bool, float]:
            named = PurePath(label).name in level.label
            return level.provider == provider, level.text == text, named, level.pass_rate

        related = (level for level in self.levels if not level.results.keys().isdisjoint(cases))
        return max(related, key=likeness, default=None)

    def to_text(self) -> str:
        header = {"format": FORMAT, "reason": self.reason, "time": self.time, "model": self.model}
        versions = [{"label": v.label, "provider": v.provider, "text": v.text} for v in self.levels]
        header |= {
            "config": self.config,
            "tree": self.tree,
            "cases": len(self.demands.cases),
            "versions": versions,
        }
        lines = [self._line(case, demand) for case, demand in sorted(self.demands.cases.items())]
        lines.insert(0, header | {"hooks": self.demands.hooks, "graders": self.demands.graders})
        return "".join(json.dumps(redact(line), ensure_ascii=False) + "\n" for line in lines)

    def _line(self, case: str, demand: Demand) -> dict[str, Any]:
        results = {v.label: asdict(v.results[case]) for v in self.levels if case in v.results}
        known = {k: {n: v for n, v in r.items() if v is not None} for k, r in results.items()}
        return {"case": case, "results": known, **asdict(demand)}


def text_digest(column: Column) -> str:
    return digest(column.text)[:10]


def _results(lines: Sequence[Any], label: str) -> dict[str, Any]:
    return {line["case"]: line["results"][label] for line in lines if label in line["results"]}


def _mean(figures: Sequence[float | None]) -> float | None:
    known = [figure for figure in figures if figure is not None]
    return float(f"{fmean(known):.4g}") if len(known) == len(figures) else None
