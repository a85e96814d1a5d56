"""The gate that runs what it needs."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ratchet._errors import InputError
from ratchet._gate.decide import INVALID, Decision, decide
from ratchet._gate.rules import Finding
from ratchet._gate.trial import CANDIDATE, SettledError, Trial
from ratchet._gate.verdict import (
    Match,
    Policy,
    Verdict,
    overruled,
    report,
    unseen_checks,
    without_checks,
)
from ratchet._results.records import Case, Column, Run
from ratchet._runner.budget import BudgetSpentError, StoppedError
from ratchet._runner.runner import Runner
from ratchet._statistics.pairs import Pair
from ratchet._terminal import listing, plural, say


@dataclass(frozen=True, slots=True)
class Matchup:
    """Two columns of a runner, and how their cases pair up."""

    columns: tuple[Column, Column]
    """The base and the candidate."""
    labels: tuple[str, str]
    cases: Mapping[Case, Case | None]
    """Each of the candidate's cases, with the base's, if it has one."""
    command: Sequence[str]
    notes: Sequence[str] = ()

    def only(self, ids: Sequence[str]) -> "Matchup":
        if not ids:
            return self
        kept = {case: other for case, other in self.cases.items() if case.id in ids}
        if unknown := sorted(set(ids) - {case.id for case in kept}):
            raise InputError(f"{self.labels[1]} has no case with the id {listing(unknown)}.")
        note = f"Only {plural(len(kept), 'case')} of {len(self.cases):,} ran, as --case asked."
        return replace(self, cases=kept, notes=[*self.notes, note])


def gate_live(runner: Runner, matchup: Matchup, policy: Policy, again: Sequence[str]) -> Verdict:
    """`again` is the command that resumes this one."""
    gate = _Gate(runner, matchup, policy)
    decision: Decision | None = None
    try:
        decision = gate.decide()
        finding = Finding(decision.outcome, decision.reason, decision.gain)
    except SettledError as settled:
        finding = settled.finding
    except StoppedError as stop:
        finding = Finding("inconclusive", f"{stop} The runs so far are saved.")
        again = _larger(again, runner) if isinstance(stop, BudgetSpentError) else again
    match = gate.match()
    verdict = report(overruled(match, policy) or finding, match, policy, decision, again)
    return replace(verdict, notes=matchup.notes)


def concluded(verdict: Verdict, runner: Runner) -> Verdict:
    """Save the runs. Those of a gate that lacks some stay in the store, to carry on from."""
    notes = list(verdict.notes)
    if runner.spent.resumed:
        earlier = plural(runner.spent.resumed, "run")
        notes.append(f"Resumed with {earlier} from earlier. --fresh starts again.")
    unfinished = verdict.verdict == "inconclusive" and (runner.stopped or runner.spent.invalid)
    path = runner.store.path if unfinished or not runner.spent.runs else runner.finish("gate")
    saved = os.path.relpath(path) if runner.spent.runs else None
    return replace(verdict, notes=notes, saved=saved, runs=runner.spent.runs)


class _Gate:
    def __init__(self, runner: Runner, matchup: Matchup, policy: Policy) -> None:
        self._runner, self._matchup, self._policy = runner, matchup, policy
        self._trial = Trial(self._supply, self._settles)
        self._rounds = 0
        self._earlier = {column: len(runs) for column, runs in runner.results().runs.items()}
        # Critical cases go first, as one failure among them ends the gate.
        cases = sorted(matchup.cases.items(), key=lambda pair: not pair[0].critical)
        self._cases = {case.id: (other or case, case) for case, other in cases}
        self._paired = list(dict.fromkeys(case.id for case, other in cases if other))

    def decide(self) -> Decision:
        if unchecked := [case.name for case in self._matchup.cases if not case.assertions]:
            raise SettledError(without_checks(unchecked))
        # New cases have nothing to be compared with, but may be ones that must pass.
        new = [(CANDIDATE, case.id) for case, other in self._matchup.cases.items() if not other]
        if any(run.error for run in self._trial.run(new)):
            raise SettledError(INVALID)
        return decide(self._paired, self._draw, self._policy.rule)

    def match(self) -> Match:
        matchup, runs = self._matchup, self._runner.results().runs
        base, candidate = (runs.get(c, ())[self._earlier.get(c, 0) :] for c in matchup.columns)
        renamed = {other: case for case, other in matchup.cases.items()}
        base = [replace(run, case=renamed[run.case]) for run in base]
        return Match(*matchup.labels, base, candidate, matchup.command)

    def _draw(self, ids: Sequence[str]) -> list[Pair | None]:
        self._rounds += 1
        cases = len(set(ids))
        what = self._cases[ids[0]][CANDIDATE].name if cases == 1 else plural(cases, "case")
        say(f"Round {self._rounds}: {what}, {2 * len(ids):,} runs")
        pairs = self._trial.draw(ids)
        if (
            self._rounds == 1
            and all(pairs)
            and (unseen := unseen_checks(self.match(), self._policy))
        ):
            raise SettledError(unseen)
        return pairs

    def _supply(self, wanted: Sequence[tuple[int, str]], until: Callable[[Run], bool]) -> list[Run]:
        columns = self._matchup.columns
        return self._runner.run([(columns[s], self._cases[case][s]) for s, case in wanted], until)

    def _settles(self, run: Run) -> Finding | None:
        forbidden = run.column == self._matchup.columns[CANDIDATE] and self._policy.forbids(run)
        return (
            overruled(self.match(), self._policy)
            if forbidden or self._policy.distrusts(run)
            else None
        )


def _larger(command: Sequence[str], runner: Runner) -> list[str]:
    """The command with its budgets doubled."""
    limits = {"--max-runs": runner.budget.max_runs, "--max-cost": runner.budget.max_cost}
    words = [
        word
        for before, word in zip(["", *command], command, strict=False)
        if before not in limits and word.partition("=")[0] not in limits
    ]
    if runner.spent.unpriced:
        limits["--max-cost"] = None
    return [*words, *(w for name, n in limits.items() if n for w in (name, f"{2 * n:.12g}"))]
