"""The gate that runs what it needs."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ratchet._errors import InputError
from ratchet._gate.decide import INVALID, Decision, decide
from ratchet._gate.rules import Finding, SettledError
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
from ratchet._runner.runner import Job, Runner
from ratchet._statistics.pairs import Pair
from ratchet._terminal import inert, listing, plural


@dataclass(frozen=True, slots=True)
class Contest:
    """Two columns of a runner, and how their cases pair up."""

    base: Column
    candidate: Column
    labels: tuple[str, str]
    cases: Mapping[Case, Case | None]
    """Each of the candidate's cases, with the base's, if it has one."""
    command: Sequence[str]
    notes: Sequence[str] = ()

    def only(self, ids: Sequence[str]) -> "Contest":
        if not ids:
            return self
        kept = {case: other for case, other in self.cases.items() if case.id in ids}
        if unknown := sorted(set(ids) - {case.id for case in kept}):
            raise InputError(f"{self.labels[1]} has no case with the id {listing(unknown)}.")
        note = f"Only {plural(len(kept), 'case')} of {len(self.cases):,} ran, as --case asked."
        return replace(self, cases=kept, notes=[*self.notes, note])


def gate_live(runner: Runner, contest: Contest, policy: Policy, again: Sequence[str]) -> Verdict:
    """`again` is the command that resumes this one."""
    rounds = _Rounds(runner, contest, policy)
    decision: Decision | None = None
    if unchecked := [case.name for case in contest.cases if not case.assertions]:
        finding = without_checks(unchecked)
    else:
        try:
            rounds.try_new_cases()
            decision = decide(list(rounds.paired), rounds.draw, policy.rule)
            finding = Finding(decision.outcome, decision.reason, decision.gain)
        except SettledError as settled:
            finding = settled.finding
        except StoppedError as stop:
            finding = Finding("inconclusive", f"{stop} The runs so far are saved.")
            again = _larger(again, runner) if isinstance(stop, BudgetSpentError) else again
    match = rounds.match()
    verdict = report(overruled(match, policy) or finding, match, policy, decision, again)
    return replace(verdict, notes=contest.notes)


def concluded(verdict: Verdict, runner: Runner) -> Verdict:
    """Save the runs. A gate that lacks some keeps its journal, to carry on from."""
    notes = list(verdict.notes)
    if runner.spent.resumed:
        earlier = plural(runner.spent.resumed, "run")
        notes.append(f"Resumed with {earlier} from earlier. --fresh starts again.")
    unfinished = verdict.verdict == "inconclusive" and (runner.stopped or runner.spent.invalid)
    path = runner.journal.path if unfinished or not runner.spent.runs else runner.finish()
    saved = os.path.relpath(path) if runner.spent.runs else None
    return replace(verdict, notes=notes, saved=saved, runs=runner.spent.runs)


class _Rounds:
    def __init__(self, runner: Runner, contest: Contest, policy: Policy) -> None:
        self._runner, self._contest, self._policy = runner, contest, policy
        self._count = 0
        self._earlier = {column: len(runs) for column, runs in runner.results().runs.items()}
        # Critical cases go first, as one failure among them ends the gate.
        cases = sorted(contest.cases.items(), key=lambda pair: not pair[0].critical)
        self.paired: dict[str, tuple[Case, Case]] = {}
        for case, other in cases:
            if other:
                self.paired.setdefault(case.id, (other, case))
        self._new = [case for case, other in cases if not other]

    def try_new_cases(self) -> None:
        """They have nothing to be compared with, but may be ones that must pass."""
        runs = self._run([(self._contest.candidate, case) for case in self._new])
        if any(run.status == "invalid" for run in runs):
            raise SettledError(INVALID)

    def draw(self, ids: Sequence[str]) -> list[Pair | None]:
        self._count += 1
        cases = len(set(ids))
        what = self.paired[ids[0]][1].name if cases == 1 else plural(cases, "case")
        print(inert(f"Round {self._count}: {what}, {2 * len(ids):,} runs"), file=sys.stderr)
        columns = self._contest.base, self._contest.candidate
        # The versions take turns to go first, so that neither gains from a warm cache.
        orders = [-1 if (place + self._count) % 2 else 1 for place in range(len(ids))]
        jobs = [[*zip(columns, self.paired[case], strict=True)] for case in ids]
        runs = self._run([j for two, order in zip(jobs, orders, strict=True) for j in two[::order]])
        first_whole = self._count == 1 and not any(run.error for run in runs)
        if first_whole and (unseen := unseen_checks(self.match(), self._policy)):
            raise SettledError(unseen)
        pairs = (runs[2 * place : 2 * place + 2][::order] for place, order in enumerate(orders))
        return [None if a.error or b.error else (a.sample, b.sample) for a, b in pairs]

    def match(self) -> Match:
        contest, runs = self._contest, self._runner.results().runs
        base, candidate = (
            runs.get(column, ())[self._earlier.get(column, 0) :]
            for column in (contest.base, contest.candidate)
        )
        renamed = {other: case for case, other in contest.cases.items()}
        base = [replace(run, case=renamed[run.case]) for run in base]
        return Match(*contest.labels, base, candidate, contest.command)

    def _run(self, jobs: Sequence[Job]) -> list[Run]:
        runs = self._runner.run(jobs, until=self._overrules)
        if any(map(self._overrules, runs)) and (finding := overruled(self.match(), self._policy)):
            raise SettledError(finding)
        return runs

    def _overrules(self, run: Run) -> bool:
        forbidden = run.column == self._contest.candidate and self._policy.forbids(run)
        return forbidden or self._policy.distrusts(run)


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
