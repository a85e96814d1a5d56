"""Columns, cases and runs. They hold for any promptfoo project."""

import glob
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, TypeAlias

from ratchet._agent.steps import Transcript
from ratchet._errors import InputError
from ratchet._models.interface import Usage, is_real
from ratchet._promptfoo.grading import Check
from ratchet._results.names import LONGEST, hints, telling
from ratchet._statistics.pairs import Sample

Row: TypeAlias = Mapping[str, Any]
"""JSON in one of promptfoo's shapes."""
Status: TypeAlias = Literal["passed", "failed", "invalid"]

HIDDEN = "[REDACTED]"
"""What promptfoo saves in place of a value that may be a secret: a password, or any base64."""
WHOLE_SCORE = "the cases with a threshold"
"""The name of the share of a run's checks that passed, where not all need to."""
_PROMPT_HINT = 20
_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}")
_JUDGED = re.compile(
    r".*rubric|.*relevance|context-.*|model-graded-.*|similar.*|trajectory:goal-success"
    r"|classifier|factuality|g-eval|moderation|pi|select-best|webhook"
)


@dataclass(frozen=True, slots=True)
class Origin:
    """Where an eval's prompts came from."""

    folder: str
    prompt_files: tuple[str, ...]
    """Paths or globs, relative to the folder."""

    def paths(self) -> list[Path]:
        """The prompt files that exist now."""
        return [
            Path(self.folder, found)
            for pattern in self.prompt_files
            for found in sorted(glob.glob(pattern, root_dir=self.folder, recursive=True))  # noqa: PTH207
        ]


@dataclass(frozen=True, slots=True)
class Column:
    """One version under one provider."""

    prompt: str
    provider: str
    text: str = field(repr=False)
    origin: Origin = field(compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    description: str
    holdout: bool
    critical: bool
    input: Any = field(compare=False, repr=False)
    metadata: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    assertions: Sequence[Mapping[str, Any]] = field(default=(), compare=False, repr=False)
    threshold: float | None = field(default=None, compare=False, repr=False)
    hint: str = field(default="", compare=False, repr=False)
    """The words that tell it from the other cases of its suite."""

    @property
    def is_scored(self) -> bool:
        """Whether a run may pass by its score, although some checks fail."""
        sets = (each for each in self.assertions if each.get("type") == "assert-set")
        return self.threshold is not None or any("threshold" in each for each in sets)

    @property
    def groups(self) -> list[str]:
        kinds = (kind for kind in ("scenario", "category") if self.metadata.get(kind))
        return [f"the {kind} {self.metadata[kind]}" for kind in kinds]

    @property
    def name(self) -> str:
        """For people: the id, with a hint where it is only a digest."""
        if "id" in self.metadata:
            return self.id
        hint = self.hint or hints([(self.description, self.input)])[0]
        return f"{hint} [{self.id}]" if hint else self.id


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    column: Column
    case: Case
    status: Status
    checks: Sequence[Check]
    error: str | None
    """Why the run is invalid."""
    output: Any
    transcript: Transcript | None
    """Present where the provider is built on Ratchet."""
    usage: Usage | None
    seconds: float | None
    cost: float | None
    critical_failures: Sequence[Check] = ()
    """The failed checks whose assertions say `config: {critical: true}`."""
    shortfalls: Sequence[tuple[float, float]] = ()
    """Each score that missed its threshold, with that threshold: the case's, or a set's."""
    cached: bool = False
    """Whether promptfoo replayed the answer from its cache."""
    repeat: int = 0
    erred: bool = False
    """Whether it, or a try before it, ended in an error that may be the agent's."""
    judge_cost: float | None = 0
    """Of its model-graded checks. None where a judge was called at an unknown price."""

    @property
    def by_standin(self) -> bool:
        return self.transcript is not None and not is_real(self.transcript.model)

    @property
    def reply(self) -> Any:
        return self.transcript.summary if self.transcript else self.output

    @property
    def sample(self) -> Sample:
        """For the statistics. A retry washes out no error, and the stand-in's time is left out."""
        tokens = self.usage.total if self.usage else None
        seconds = None if self.by_standin else self.seconds
        scores: dict[str, float] = {}
        for check in self.checks:  # Checks of one name count as their lowest.
            score = float(check.passed) if check.score is None else check.score
            scores[check.name] = min(score, scores.get(check.name, score))
        if self.case.is_scored and len(self.checks) > 1:
            scores[WHOLE_SCORE] = fmean(float(check.passed) for check in self.checks)
        failed = frozenset(check.name for check in self.checks if not check.passed)
        passed = self.status == "passed" and not self.erred
        return Sample(passed, self.cost, tokens, seconds, scores, failed)

    @property
    def failed_critically(self) -> bool:
        if self.status == "invalid":
            return False
        return bool(self.critical_failures) or (self.case.critical and self.status == "failed")


@dataclass(frozen=True, slots=True)
class Results:
    runs: Mapping[Column, Sequence[Run]]
    """In the order of promptfoo's table."""
    unrun: int = 0
    """How many cases of the config have no run in any column."""
    has_config: bool = True
    """Whether every file holds the config that `unrun` is counted by."""

    def label(self, column: Column) -> str:
        """The shortest name that tells a column from the others."""
        twins = [other for other in self.runs if other.prompt == column.prompt]
        prompt = self._prompt(column)
        if len(twins) == 1:
            return prompt
        providers = [other for other in twins if other.provider == column.provider]
        edition = f"#{providers.index(column) + 1}" if len(providers) > 1 else ""
        if len(providers) == len(twins):
            return prompt + edition  # The file was edited between two evals.
        if len(twins) == len(self.runs):
            return column.provider + edition
        return f"{prompt}@{column.provider}{edition}"

    def _prompt(self, column: Column) -> str:
        """promptfoo labels a prompt that stands in the config with the whole of its text."""
        if len(column.prompt) <= LONGEST or not _is_inline(column):
            return column.prompt
        inline = list(dict.fromkeys(each.prompt for each in self.runs if _is_inline(each)))
        place = inline.index(column.prompt)
        words = telling([_PLACEHOLDER.sub("", each) for each in inline], _PROMPT_HINT)[place]
        return f"prompt {place + 1} ({words})"

    def matching(self, name: str, among: Sequence[Column] | None = None) -> list[Column]:
        """The columns that a user may mean by a label, or by the last part of one."""
        labels = {column: self.label(column) for column in among or self.runs}
        matches = (
            [column for column, label in labels.items() if label == name]
            or [column for column in labels if name in self._names(column)]
            or [column for column, label in labels.items() if _ends_in(label, name)]
        )
        if not matches:
            known = ", ".join(labels.values())
            raise InputError(f"No column is labelled {name!r}. There are: {known}.")
        return matches

    def _names(self, column: Column) -> set[str]:
        prompts = {column.prompt, short := self._prompt(column)}
        prompts |= {short.partition(" (")[0]} if short != column.prompt else set()
        return {column.provider, *prompts, *(f"{each}@{column.provider}" for each in prompts)}

    def find(self, name: str, among: Sequence[Column] | None = None) -> Column:
        """The one column that a user means."""
        first, *others = matches = self.matching(name, among)
        if others:
            choices = ", ".join(map(self.label, matches))
            raise InputError(f"{name!r} fits several columns. Name one of: {choices}.")
        return first

    def groups(self) -> list[list[Column]]:
        """The columns that can be compared, because they share cases: one group for each agent."""
        groups: list[tuple[set[str], list[Column]]] = []
        for column, runs in self.runs.items():
            cases = {run.case.id for run in runs}
            group = next((group for group in groups if not group[0].isdisjoint(cases)), None)
            if group is None:
                groups.append((cases, [column]))
            else:
                group[0].update(cases)
                group[1].append(column)
        return [columns for _, columns in groups]


def is_judged(assertion: Row) -> bool:
    """Whether a model or a service grades it, or one of its members."""
    kinds = (str(check.get("type")) for check in assertion.get("assert", [assertion]))
    return any(_JUDGED.fullmatch(kind.removeprefix("not-")) for kind in kinds)


def samples_by_case(runs: Iterable[Run]) -> dict[str, list[Sample]]:
    """The valid runs, by case id."""
    samples: dict[str, list[Sample]] = {}
    for run in runs:
        if run.status != "invalid":
            samples.setdefault(run.case.id, []).append(run.sample)
    return samples


def wording(case: Case) -> str:
    """What two cases share if they ask the same thing. An unseen input is like no other."""
    unseen = not case.input or HIDDEN in str(case.input)
    return case.id if unseen else json.dumps(_folded(case.input), sort_keys=True)


def _folded(value: Any) -> Any:
    """Without letter case, spacing or the mark that ends a sentence."""
    if isinstance(value, Mapping):
        return {key: _folded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_folded(inner) for inner in value]
    return " ".join(value.casefold().split()).rstrip(".!? ") if isinstance(value, str) else value


def _is_inline(column: Column) -> bool:
    return column.prompt == " ".join(column.text.split())


def _ends_in(label: str, name: str) -> bool:
    """`evals/prompts/r1.md` ends in `r1`, in `r1.md` and in `prompts/r1.md`."""
    return any(f"/{whole}".endswith(f"/{name}") for whole in (label, os.path.splitext(label)[0]))  # noqa: PTH122
