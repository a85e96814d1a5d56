"""What `ratchet compare` reports, as data."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from ratchet._compare.scores import CheckSummary, check_names, check_summaries, mean_score
from ratchet._compare.totals import Totals, add_up, invalid_cases
from ratchet._errors import InputError
from ratchet._results.records import Case, Column, Results, Run, samples_by_case
from ratchet._statistics.intervals import Interval, mean_change, pass_all, pass_rate, rate_change
from ratchet._statistics.pairs import Measure, Sample
from ratchet._versions import age, family

UNSET = "(none)"

_Samples: TypeAlias = Mapping[str, Sequence[Sample]]


@dataclass(frozen=True, slots=True)
class Difference:
    """From the base, on the cases that have valid runs under both. Amounts are per run."""

    base: str
    cases: int
    pass_rate: Interval
    within_noise: bool
    """Of the pass rate."""
    seconds: Interval | None
    tokens: Interval | None
    cost: Interval | None
    fixed: Sequence[str]
    """Never passed under the base, and always does now."""
    broke: Sequence[str]
    repeats: int
    """The fewest runs that one of these cases has, under either version."""


@dataclass(frozen=True, slots=True)
class VersionSummary:
    label: str
    provider: str
    totals: Totals
    pass_rate: Interval | None
    """The mean over cases. An invalid run is not a pass, but the interval allows that it was."""
    score: float | None
    """The mean over cases. None, as the pass rate is, where no run was valid."""
    checks: dict[str, CheckSummary]
    repeats: int
    """The fewest runs that any case has: the k of pass^k."""
    pass_all_repeats: float
    flaky: Sequence[str]
    always_fail: Sequence[str]
    invalid_cases: dict[str, list[str]]
    """The cases of the invalid runs, by cause."""
    difference: Difference | None
    """None for the base."""
    parts: dict[str, Totals]
    """By each value of the metadata that `Comparison.by` names."""


@dataclass(frozen=True, slots=True)
class Group:
    """Versions that share cases."""

    versions: Sequence[VersionSummary]


@dataclass(frozen=True, slots=True)
class Comparison:
    groups: Sequence[Group]
    by: str | None = None
    format: int = 1

    @property
    def versions(self) -> list[VersionSummary]:
        return [version for group in self.groups for version in group.versions]

    @property
    def standin(self) -> bool:
        return any(version.totals.standin for version in self.versions)


def compare(results: Results, base: str | None = None, by: str | None = None) -> Comparison:
    """Each column is set against its predecessor, unless `base` names one of its group."""
    cases = {run.case.id: run.case for runs in results.runs.values() for run in runs}
    if by is not None and not any(by in case.metadata for case in cases.values()):
        known = ", ".join(sorted({key for case in cases.values() for key in case.metadata}))
        raise InputError(f"No case has metadata.{by}. The cases have: {known or 'no metadata'}.")
    named = [] if base is None else results.matching(base)
    groups = []
    for columns in map(_oldest_first, results.groups()):
        mine = [column for column in columns if column in named]
        chosen = results.find(base, mine) if base and mine else None
        bases = {column: chosen or _predecessor(column, columns) for column in columns}
        groups.append(_group(results, bases, cases, by))
    return Comparison(groups, by)


def _predecessor(column: Column, columns: list[Column]) -> Column:
    """The prompt before it on its provider. A provider's first is set against the first of all."""
    earlier = columns[: columns.index(column)]
    return next((c for c in reversed(earlier) if c.provider == column.provider), columns[0])


def _oldest_first(columns: list[Column]) -> list[Column]:
    """promptfoo lists a glob in reverse. Columns that are not versions of one prompt stay put."""
    paths = {column: Path(column.prompt) for column in columns}
    if not all(path.name for path in paths.values()) or len(set(map(family, paths.values()))) > 1:
        return columns
    return sorted(columns, key=lambda column: age(paths[column].stem))


def _group(
    results: Results, bases: Mapping[Column, Column], cases: Mapping[str, Case], by: str | None
) -> Group:
    samples = {column: samples_by_case(results.runs[column]) for column in bases}
    names = check_names(run for column in bases for run in results.runs[column])
    versions = []
    for column, base in bases.items():
        runs, passes = results.runs[column], _passes(samples[column])
        tries = Counter(run.case.id for run in runs)
        valid = {case: len(found) for case, found in samples[column].items()}
        k = min(tries.values())
        versions.append(
            VersionSummary(
                label=results.label(column),
                provider=column.provider,
                totals=add_up(runs),
                pass_rate=_pass_rate(passes, valid, tries),
                score=mean_score(runs) if valid else None,
                checks=check_summaries(runs, names) if valid else {},
                repeats=k,
                pass_all_repeats=sum(pass_all(n, tries[c], k) for c, n in passes.items())
                / len(tries),
                flaky=[cases[case].name for case, n in passes.items() if 0 < n < valid[case]],
                always_fail=[cases[case].name for case, n in passes.items() if not n],
                invalid_cases=invalid_cases(runs),
                difference=None
                if column == base
                else _difference(results.label(base), samples[base], samples[column], cases),
                parts=_parts(runs, by) if by else {},
            )
        )
    return Group(versions)


def _passes(samples: _Samples) -> dict[str, int]:
    return {case: sum([sample.passed for sample in found]) for case, found in samples.items()}


def _pass_rate(
    passes: Mapping[str, int], valid: Mapping[str, int], tries: Mapping[str, int]
) -> Interval | None:
    if not valid:
        return None
    least = pass_rate([passes.get(case, 0) / n for case, n in tries.items()])
    most = pass_rate([1 - (valid.get(c, 0) - passes.get(c, 0)) / n for c, n in tries.items()])
    return Interval(least.estimate, least.low, most.high)


def _difference(
    label: str, base: _Samples, other: _Samples, cases: Mapping[str, Case]
) -> Difference | None:
    if not (shared := [case for case in base if case in other]):
        return None

    def changes(measure: Measure | str) -> list[float] | None:
        """Case by case, between the means of its repeats."""
        place = Sample._fields.index(measure)
        means = []
        for samples in (base, other):
            figures: list[list[float]] = [[s[place] for s in samples[case]] for case in shared]  # type: ignore[misc]
            if any(None in repeats for repeats in figures):
                return None
            means.append([sum(repeats) / len(repeats) for repeats in figures])
        return [after - before for before, after in zip(*means, strict=True)]

    rates = changes("passed") or []
    change = rate_change(rates)
    return Difference(
        base=label,
        cases=len(shared),
        pass_rate=change,
        within_noise=change.within_noise,
        seconds=mean_change(changes("seconds") or []),
        tokens=mean_change(changes("tokens") or []),
        cost=mean_change(changes("cost") or []),
        fixed=[cases[case].name for case, rate in zip(shared, rates, strict=True) if rate == 1],
        broke=[cases[case].name for case, rate in zip(shared, rates, strict=True) if rate == -1],
        repeats=min(len(samples[case]) for samples in (base, other) for case in shared),
    )


def _parts(runs: Sequence[Run], key: str) -> dict[str, Totals]:
    parts = defaultdict(list)
    for run in runs:
        parts[str(run.case.metadata.get(key, UNSET))].append(run)
    return {value: add_up(parts[value]) for value in sorted(parts)}
