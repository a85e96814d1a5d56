"""What `ratchet compare` reports, as data."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ratchet._compare.totals import Totals, add_up
from ratchet._results.records import Column, Results


@dataclass(frozen=True, slots=True)
class Version:
    label: str
    provider: str
    totals: Totals
    invalid_cases: dict[str, list[str]]
    """The cases of the invalid runs, by cause."""


@dataclass(frozen=True, slots=True)
class Group:
    """Versions that share cases."""

    versions: Sequence[Version]


@dataclass(frozen=True, slots=True)
class Comparison:
    groups: Sequence[Group]
    format: int = 1

    @property
    def versions(self) -> list[Version]:
        return [version for group in self.groups for version in group.versions]


def compare(results: Results) -> Comparison:
    return Comparison([Group([_version(results, c) for c in group]) for group in results.groups()])


def _version(results: Results, column: Column) -> Version:
    runs = results.runs[column]
    invalid = defaultdict(list)
    for run in runs:
        if run.error:
            invalid[run.error].append(run.case.id)
    return Version(results.label(column), column.provider, add_up(runs), dict(invalid))
