"""Earlier runs that may clear a candidate: the lock's, and the base's from an earlier push."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from ratchet._gate.clearing import Record
from ratchet._gate.live import Matchup
from ratchet._ref.demands import checks_of
from ratchet._ref.lock import MOST_RUNS, Lock, Result, text_digest
from ratchet._results.records import Column, Run, samples_by_case
from ratchet._runner.runner import Runner
from ratchet._runner.suite import Suite
from ratchet._statistics.exact import fall_p_value
from ratchet._statistics.pairs import Outcomes, Sample

_KEPT_RUNS = 5
_PLAIN = 0.02
"""A p-value."""


class BaseRuns:
    """Those of one column at one commit."""

    def __init__(self, runner: Runner, then: Suite, base: Column, fresh: bool) -> None:
        target = then.targets[base]
        self._store, self._usable = runner.store, not target.is_server
        self._key = then.digest(
            [then.version.commit, base.text, target.settings, runner.surroundings]
        )
        stored = self._store.recall(self._key) if self._usable and not fresh else None
        self.samples = {case: Result(**saved).samples() for case, saved in (stored or {}).items()}

    def add(self, runs: Sequence[Run]) -> None:
        for case, samples in samples_by_case(runs).items():
            self.samples[case] = [*self.samples.get(case, ()), *samples][:MOST_RUNS]
        if self._usable and runs:
            results = {case: asdict(Result.of(each)) for case, each in self.samples.items()}
            self._store.remember(self._key, results)


def recorded(lock: Lock | None, then: Suite, matchup: Matchup) -> dict[str, list[Sample]]:
    """By the candidate's cases, where the lock has the checks that the base has."""
    if not lock:
        return {}
    base, demands = matchup.columns[0], lock.demands.cases
    ids = {case.id for case in then.targets[base].steps}
    level = lock.level_for(base.provider, text_digest(base), base.prompt.rpartition("@")[0], ids)
    return {
        case.id: level.results[old.id].samples()
        for case, old in matchup.cases.items()
        if level
        and old
        and old.id in level.results
        and [*demands[old.id].checks] == checks_of(then, old)
    }


def merged(locked: Mapping[str, list[Sample]], current: bool, stored: BaseRuns) -> Record | None:
    """`current` says that the lock measured the base itself."""
    runs = {case: samples[: 2 * _KEPT_RUNS] for case, samples in stored.samples.items()}
    for case, samples in locked.items():
        runs[case] = [*samples, *runs.get(case, ())] if current else samples
    probed = {case for case in runs if current or case not in locked}
    return Record(runs, probed) if runs else None


def has_fallen(locked: Mapping[str, list[Sample]], runs: Sequence[Run]) -> bool:
    tallies = Outcomes(locked, samples_by_case(runs)).tallies.values()
    return any(
        fall_p_value(some) <= _PLAIN / 2 for some in (tallies, *([t] for t in tallies))
    ) or any(t.change == -1 and t.candidate_tries >= _KEPT_RUNS for t in tallies)


def has_risen(locked: Mapping[str, list[Sample]], runs: Sequence[Run]) -> bool:
    """Where no case varies, any net gain is real."""
    tallies = [
        tally.swapped() for tally in Outcomes(locked, samples_by_case(runs)).tallies.values()
    ]
    steady = all(t[0] in (0, t[1]) and t[2] in (0, t[3]) for t in tallies)
    return fall_p_value(tallies) <= _PLAIN or (steady and sum(t.change for t in tallies) < 0)
