"""`ratchet accept`: measures the working tree, and writes the lock."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from ratchet._errors import InputError, RatchetError
from ratchet._files import overwrite
from ratchet._gate.rules import BROKEN_BY, Criteria, other_falls
from ratchet._gate.verdict import UNNAMED_STANDIN, Policy, without_checks
from ratchet._ref import lock as locks
from ratchet._ref.demands import Demands
from ratchet._ref.lock import Level, Lock, Result
from ratchet._results.records import Column, Run, samples_by_case
from ratchet._runner.runner import Runner, RunSettings, open_runner
from ratchet._runner.store import Job
from ratchet._runner.trees import Repository
from ratchet._statistics.pairs import PairedRuns
from ratchet._terminal import dollars, listing, plural, say

_TO_SEE_NOISE = 2
"""Runs of each case. If none differs, no more are paid for."""


@dataclass(frozen=True, slots=True)
class Acceptance:
    lock: str
    pass_rates: dict[str, float]
    changes: Sequence[str]
    """What is worse than in the lock before it."""
    runs: int
    cost: float
    standin: bool
    format: int = 1


@contextmanager
def accept(
    config: Path, reason: str, repeats: int, model: str | None, settings: RunSettings, fresh: bool
) -> Iterator[Acceptance]:
    """Report inside the block. Until that has ended, the same command resumes."""
    path = config.parent / locks.NAME
    earlier = None
    with suppress(InputError):  # A damaged lock is what this one replaces.
        earlier = Lock.read(path)
    if earlier and earlier.config != config.name and path.with_name(earlier.config).exists():
        raise InputError(f"{path} belongs to {earlier.config}. Give {config.name} its own folder.")
    repository = Repository.around(config.parent.resolve())
    here = replace(settings.workspace, variables=repository.import_path())
    settings = replace(settings, workspace=here.with_model(model))
    with open_runner(config, Job("accept", "accept", fresh), settings) as runner:
        if not runner.columns:
            raise InputError("The config yields no cases.")
        if unchecked := [case.name for case in runner.suite.tests if not case.assertions]:
            raise InputError(without_checks(unchecked).reason)
        tree = repository.keep_working_tree()
        levels = [_measure(runner, c, repeats, Policy(model=model)) for c in runner.columns]
        time = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
        lock = Lock(config.name, time, reason, model, tree, Demands.of(runner.suite), levels)
        changes: list[str] = []
        if earlier:
            changes = [*earlier.demands.weakened_in(runner.suite), *falls(earlier, lock)]
        overwrite(path, lock.to_text())
        runner.finish("accept")
        rates, spent = {level.label: level.pass_rate for level in levels}, runner.spent
        standin = any(runs[0].by_standin for runs in runner.results().runs.values())
        yield Acceptance(os.path.relpath(path), rates, changes, spent.runs, spent.cost, standin)


def falls(earlier: Lock | None, lock: Lock) -> Iterator[str]:
    """What the lock accepts. Without an earlier one, that is every case which mostly fails."""
    for level in lock.levels:
        old = earlier and earlier.level_for(level.provider, level.text, level.label, level.results)
        before = defaultdict(
            lambda: 1.0, {c: r.rate for c, r in old.results.items()} if old else {}
        )
        fallen = [c for c, result in level.results.items() if before[c] - result.rate >= BROKEN_BY]
        if fallen:
            names = listing([lock.demands.cases[case].name for case in fallen], 10)
            yield f"{'Broken' if old else 'Failing'} in {level.label} ({len(fallen):,}): {names}"
        if old and round(100 * level.pass_rate) < round(100 * old.pass_rate):
            yield f"{level.label} passes {level.pass_rate:.0%}, down from {old.pass_rate:.0%}"
        runs = ({c: r.samples() for c, r in each.results.items()} for each in (old or level, level))
        yield from (
            f"{level.label}: {fall}" for fall in other_falls(PairedRuns.of(*runs), Criteria())
        )


def render(acceptance: Acceptance) -> str:
    cost = f", for {dollars(acceptance.cost)}" if acceptance.cost else ""
    return "\n".join(
        [
            f"Wrote {acceptance.lock} from {plural(acceptance.runs, 'run')}{cost}.",
            *(f"  {label} passes {rate:.0%}" for label, rate in acceptance.pass_rates.items()),
            *(["This accepts:"] if acceptance.changes else []),
            *(f"  {change}" for change in acceptance.changes),
            "Commit it with the files that it measured.",
        ]
    )


def _measure(runner: Runner, column: Column, repeats: int, policy: Policy) -> Level:
    label, cases = runner.suite.table.label(column), runner.cases(column)

    def spoils(run: Run) -> bool:
        return bool(run.error) or policy.distrusts(run) or policy.forbids(run)

    runs: list[Run] = []
    for done in range(repeats):
        varies = any(len({s.passed for s in each}) > 1 for each in samples_by_case(runs).values())
        if done >= _TO_SEE_NOISE and not varies:
            break
        say(f"Round {done + 1} of {label}: {plural(len(cases), 'run')}")
        runs += runner.run([(column, case) for case in cases], spoils)
        for run in filter(spoils, runs):
            if run.error:
                raise RatchetError(
                    f"No lock is written, as {run.case.name} is invalid: {run.error}"
                )
            if policy.distrusts(run):
                raise InputError(UNNAMED_STANDIN.reason)
            runner.finish("accept")
            raise InputError(
                f"No lock is written, as {label} fails what is critical in {run.case.name}. Mend "
                "that, take away its `critical`, or remove the version from the config."
            )
    results = {case: Result.of(samples) for case, samples in samples_by_case(runs).items()}
    return Level(label, column.provider, locks.text_digest(column), results)
