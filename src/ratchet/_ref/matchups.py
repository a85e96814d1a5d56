"""Which cases of which columns a change needs run, and graded by which checks."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ratchet._gate.live import Matchup
from ratchet._ref.change import Change
from ratchet._ref.demands import checks_of
from ratchet._results.records import Case
from ratchet._terminal import listing

_TRIAL_RUNS = 3


def plan(change: Change, candidate: str | None, every: bool) -> tuple[list[Matchup], list[str]]:
    """Those that the change can reach, or every one, and notes on what is left out."""
    now, options = change.now, change.options
    columns = [now.table.find(candidate)] if candidate and now.targets else list(now.targets)
    planned, with_new_checks = [], list[str]()
    for column in (column for column in columns if column in change.bases):
        base, cases = change.bases[column], change.cases(column)
        if fewer := dict(_without_new_checks(change, cases)):
            change.runner.with_checks(column, "", fewer)
            with_new_checks += (case.name for case in fewer)
        if not (every or change.reaches(column)):
            cases = {c: None for c, old in cases.items() if not old or _is_stricter(change, c, old)}
        if cases:
            labels = change.then.table.label(base), now.table.label(column)
            command = [*options.command, *(() if candidate else ("--candidate", labels[1]))]
            matchup = Matchup((base, column), labels, cases, command)
            planned.append(_watched(change, matchup).only(options.cases))
    alone = [now.table.label(column) for column in columns if column not in change.bases]
    notes = {
        "Changed besides the prompts": change.names(change.others),
        f"Not gated, as {change.ref} has nothing like them": alone,
        "New checks, which count once they are merged": with_new_checks,
    }
    return planned, [f"{what}: {listing(names)}" for what, names in notes.items() if names]


def at(commit: str, change: Change, matchup: Matchup) -> Matchup | None:
    """The same candidate against an earlier commit, on the cases that have the same checks."""
    earlier, column = change.since(commit, commit[:7]), matchup.columns[1]
    if not (base := earlier.bases.get(column)):
        return None
    cases = {
        case: old
        for case, old in earlier.cases(column).items()
        if old
        and (theirs := matchup.cases.get(case))
        and checks_of(earlier.then, old) == checks_of(change.then, theirs)
    }
    labels = earlier.then.table.label(base), matchup.labels[1]
    command = [commit if word == change.ref else word for word in matchup.command]
    return _watched(earlier, Matchup((base, column), labels, cases, command)) if cases else None


def _watched(change: Change, matchup: Matchup) -> Matchup:
    runs = _TRIAL_RUNS if change.isolation.needs_runs else 0
    return replace(matchup, spoiled=change.isolation.during_runs, trial_runs=runs)


def _without_new_checks(
    change: Change, cases: Mapping[Case, Case | None]
) -> Iterator[tuple[Case, list[int]]]:
    """The base is not graded by them. One that must pass stays, as it needs no base."""
    for case, old in cases.items():
        new = _new_checks(change, case, old) if old else {}
        if dropped := {place for place, must_pass in new.items() if not must_pass}:
            kept = [place for place in range(len(case.assertions)) if place not in dropped]
            yield from [(case, kept)] if kept else []


def _is_stricter(change: Change, case: Case, old: Case) -> bool:
    return any(_new_checks(change, case, old).values()) or (case.critical and not old.critical)


def _new_checks(change: Change, case: Case, old: Case) -> dict[int, bool]:
    """The place of each, and whether it must pass."""
    before, policy = checks_of(change.then, old), change.options.policy
    digests = enumerate(checks_of(change.now, case))
    return {n: policy.insists_on(case, case.assertions[n]) for n, d in digests if d not in before}
