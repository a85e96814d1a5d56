"""The gate that runs what it needs."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ratchet._errors import InputError
from ratchet._gate import blame, rules
from ratchet._gate.clearing import Record, decide_by_record
from ratchet._gate.decide import Decision, decide, most_runs
from ratchet._gate.rules import Criteria, Finding
from ratchet._gate.trial import SettledError, Trial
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
from ratchet._statistics.exact import fall_p_value
from ratchet._statistics.pairs import BASE, CANDIDATE, Pair, Sample, Tally
from ratchet._terminal import listing, plural, say

_LOPSIDED = Finding(
    "inconclusive", "Errors that look like an outage struck the candidate far more than the base."
)
_ONLY_NEW = Finding("pass", "The change adds cases, and reaches none of the others.")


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
    record: Record | None = None
    level: Callable[[], "Matchup | None"] | None = None
    """The same candidate against the commit of the lock, where that is not the base."""
    spoiled: Callable[[], Finding | None] = lambda: None
    """Asked after each run, for whether the sides are still apart."""
    trial_runs: int = 0
    """How many runs of the base `spoiled` needs, even where a record clears the candidate."""

    def only(self, ids: Sequence[str]) -> "Matchup":
        if not ids:
            return self
        kept = {case: other for case, other in self.cases.items() if case.id in ids}
        if unknown := sorted(set(ids) - {case.id for case in kept}):
            raise InputError(f"{self.labels[1]} has no case with the id {listing(unknown)}.")
        note = f"Only {plural(len(kept), 'case')} of {len(self.cases):,} ran, as --case asked."
        return replace(self, cases=kept, notes=[*self.notes, note], record=None)


def gate_live(
    runner: Runner, matchup: Matchup, policy: Policy, again: Sequence[str]
) -> tuple[Verdict, Matchup]:
    """Also the matchup that gave the verdict. `again` is the command that resumes this one."""
    gates = [_Gate(runner, matchup, policy)]

    def against_level(rule: Criteria) -> Decision | None:
        if not (matchup.level and (level := matchup.level())):
            return None
        gates.append(_Gate(runner, level, policy))
        if (held := gates[-1].decide_afresh(rule, wary=True)).outcome == "pass":
            gates.pop()
        reason = f"Against the level of the lock: {held.finding.reason}"
        return replace(held, finding=replace(held.finding, reason=reason))

    decision: Decision | None = None
    try:
        decision = gates[0].decide(against_level if matchup.level else None)
        finding = decision.finding
    except SettledError as settled:
        finding = settled.finding
    except StoppedError as stop:
        finding = Finding("inconclusive", f"{stop} The runs so far are saved.")
        again = _enough(again, runner) if isinstance(stop, BudgetSpentError) else again
    match = gates[-1].match()
    outage = any(run.error and not run.erred for run in (*match.base, *match.candidate))
    if finding.outcome == "pass" and _errs_more(match):
        finding = _LOPSIDED
    finding = replace(finding, lasting=not (runner.stopped or outage))
    verdict = report(overruled(match, policy) or finding, match, policy, decision, again)
    unrun = {case.id for case in matchup.cases} - {r.case.id for r in gates[0].match().candidate}
    if unrun and verdict.verdict == "inconclusive":
        verdict = replace(verdict, unrun=(len(unrun), len(matchup.cases)))
    return replace(verdict, notes=[*matchup.notes, *verdict.notes]), gates[-1].matchup


def concluded(verdict: Verdict, runner: Runner, aside: str) -> Verdict:
    """Save the runs, but for columns with `aside` in their label.

    Those of a gate that lacks some stay in the store, to carry on from.
    """
    notes, spent = list(verdict.notes), runner.spent
    if spent.resumed:
        notes.append(
            f"Resumed with {plural(spent.resumed, 'run')} from earlier. --fresh starts again."
        )
    unfinished = verdict.verdict == "inconclusive" and (runner.stopped or spent.invalid)
    without = [column for column in runner.results().runs if aside in column.prompt]
    path = runner.store.path if unfinished or not spent.runs else runner.finish("gate", without)
    saved = os.path.relpath(path) if spent.runs else None
    return replace(verdict, notes=notes, saved=saved, runs=spent.runs, cost=spent.cost or None)


class _Gate:
    def __init__(self, runner: Runner, matchup: Matchup, policy: Policy) -> None:
        self.matchup, self._runner, self._policy = matchup, runner, policy
        self._trial = Trial(self._supply, self._settles)
        self._rounds = 0
        self._earlier = {column: len(runs) for column, runs in runner.results().runs.items()}
        # Critical cases go first, as one failure among them ends the gate.
        cases = sorted(matchup.cases.items(), key=lambda pair: not pair[0].critical)
        self._cases = {case.id: (other or case, case) for case, other in cases}
        self._paired = list(dict.fromkeys(case.id for case, other in cases if other))
        self._groups = {case.id: other.groups for case, other in cases if other}

    def decide(self, level: Callable[[Criteria], Decision | None] | None) -> Decision:
        matchup, rule = self.matchup, replace(self._policy.rule, groups=self._groups)
        if unchecked := [case.name for case in matchup.cases if not case.assertions]:
            raise SettledError(without_checks(unchecked))
        if spoiled := matchup.spoiled():
            raise SettledError(spoiled)
        # New cases have nothing to be compared with, but may be ones that must pass.
        if new := [case.id for case, other in matchup.cases.items() if not other]:
            self._solo(CANDIDATE, new)
            if not self._paired:
                raise SettledError(_ONLY_NEW)
        if not matchup.record or rule.needs_pairs:
            return self.decide_afresh(rule)
        if matchup.trial_runs:
            self._solo(BASE, self._paired[:: math.ceil(len(self._paired) / matchup.trial_runs)])
        return decide_by_record(self._paired, matchup.record, self._solo, self._draw, rule, level)

    def decide_afresh(self, rule: Criteria, wary: bool = False) -> Decision:
        return decide(self._paired, self._draw, rule, wary=wary)

    def match(self) -> Match:
        matchup, runs = self.matchup, self._runner.results().runs
        base, candidate = (runs.get(c, ())[self._earlier.get(c, 0) :] for c in matchup.columns)
        renamed = {other: case for case, other in matchup.cases.items()}
        base = [replace(run, case=renamed[run.case]) for run in base]
        return Match(*matchup.labels, base, candidate, matchup.command)

    def _draw(self, ids: Sequence[str]) -> list[Pair | None]:
        self._announce(ids, 2 * len(ids))
        pairs = self._trial.draw(ids)
        if all(pairs):
            self._check_names(ids)
        return pairs

    def _solo(self, side: int, ids: Sequence[str]) -> list[Sample]:
        self._announce(ids, len(ids))
        runs = self._trial.run([(side, case) for case in ids])
        if any(run.error for run in runs):
            raise SettledError(rules.INVALID)
        if side == CANDIDATE:
            self._check_names(ids)
        return [run.sample for run in runs]

    def _announce(self, ids: Sequence[str], runs: int) -> None:
        self._rounds += 1
        cases = len(set(ids))
        what = self._cases[ids[0]][CANDIDATE].name if cases == 1 else plural(cases, "case")
        say(f"Round {self._rounds}: {what}, {plural(runs, 'run')}")

    def _check_names(self, ids: Sequence[str]) -> None:
        whole = self._policy.critical_checks and self._paired and {*ids} >= {*self._paired}
        if whole and (unseen := unseen_checks(self.match(), self._policy)):
            raise SettledError(unseen)

    def _supply(self, wanted: Sequence[tuple[int, str]], until: Callable[[Run], bool]) -> list[Run]:
        columns = self.matchup.columns
        return self._runner.run([(columns[s], self._cases[case][s]) for s, case in wanted], until)

    def _settles(self, run: Run) -> Finding | None:
        forbidden = run.column == self.matchup.columns[CANDIDATE] and self._policy.forbids(run)
        if forbidden or self._policy.distrusts(run):
            return overruled(self.match(), self._policy)
        return self.matchup.spoiled()


def _errs_more(match: Match) -> bool:
    """An outage strikes both sides alike."""
    counts = (
        (sum(not run.error for run in runs), len(runs)) for runs in (match.base, match.candidate)
    )
    return bool(match.base) and fall_p_value([Tally(*next(counts), *next(counts))]) <= 0.001


def _enough(command: Sequence[str], runner: Runner) -> list[str]:
    """The command with budgets for every look at every column. It mostly needs far less."""
    budget, spent = runner.budget, runner.spent
    runs = spent.runs + sum(most_runs(len(runner.cases(c))) for c in runner.columns)
    limits: dict[str, float] = {}
    if budget.max_cost is not None and spent.cost and not spent.unpriced:
        limits["--max-cost"] = math.ceil(100 * runs * spent.cost / spent.runs) / 100
    if budget.max_runs is not None or not limits:
        limits["--max-runs"] = runs + blame.MOST_RUNS
    names = ("--max-runs", "--max-cost")
    words = [
        word
        for before, word in zip(["", *command], command, strict=False)
        if before not in names and word.partition("=")[0] not in names
    ]
    return [*words, *(word for name, n in limits.items() for word in (name, f"{n:.12g}"))]
