"""Columns, cases and runs. They hold for any promptfoo project."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from ratchet._agent.steps import Transcript
from ratchet._errors import InputError
from ratchet._models.interface import Usage
from ratchet._models.standin import STANDIN
from ratchet._promptfoo.grading import Check

Status: TypeAlias = Literal["passed", "failed", "invalid"]


@dataclass(frozen=True, slots=True)
class Origin:
    """Where an eval's prompts came from."""

    folder: str
    prompt_files: tuple[str, ...]
    """Paths or globs, relative to the folder."""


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

    @property
    def by_standin(self) -> bool:
        return self.transcript is not None and self.transcript.model == STANDIN


@dataclass(frozen=True, slots=True)
class Results:
    runs: Mapping[Column, Sequence[Run]]
    """In the order of promptfoo's table."""

    def label(self, column: Column) -> str:
        """The shortest name that tells a column from the others."""
        twins = [other for other in self.runs if other.prompt == column.prompt]
        if len(twins) == 1:
            return column.prompt
        providers = [other for other in twins if other.provider == column.provider]
        edition = f"#{providers.index(column) + 1}" if len(providers) > 1 else ""
        if len(providers) == len(twins):
            return column.prompt + edition  # The file was edited between two evals.
        if len(twins) == len(self.runs):
            return column.provider + edition
        return f"{column.prompt}@{column.provider}{edition}"

    def find(self, name: str, among: Sequence[Column] | None = None) -> Column:
        """The column that a user means by a label, or by the last part of one."""
        labels = {column: self.label(column) for column in among or self.runs}
        for matches in (
            [column for column, label in labels.items() if label == name],
            [column for column in labels if name in (column.prompt, column.provider)],
            [column for column, label in labels.items() if name in _last_parts(label)],
        ):
            if len(matches) == 1:
                return matches[0]
            if matches:
                choices = ", ".join(labels[column] for column in matches)
                raise InputError(f"{name!r} fits several columns. Name one of: {choices}.")
        raise InputError(
            f"No column is labelled {name!r}. There are: {', '.join(labels.values())}."
        )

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


def _last_parts(label: str) -> tuple[str, str]:
    """`r1.md` and `r1` for `prompts/r1.md`."""
    last = label.rpartition("/")[2]
    return last, last.rpartition(".")[0] or last
