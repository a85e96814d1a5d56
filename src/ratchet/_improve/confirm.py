"""Tests the finalist against the start, once, on cases that no proposer saw.

The question is whether it is better in general. The held-out cases are a sample, so each counts
once, however often it ran.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from ratchet._errors import InputError
from ratchet._gate import rules
from ratchet._gate.rules import Finding
from ratchet._gate.trial import SettledError, Trial
from ratchet._improve.backend import REFERENCE, Runs
from ratchet._improve.split import Split
from ratchet._improve.training import RESERVE, Candidate
from ratchet._results.records import Case, Run
from ratchet._revise.expected import expected
from ratchet._revise.reviser import Goal
from ratchet._runner.budget import BudgetSpentError
from ratchet._statistics.exact import fallen_groups, lower_p_value
from ratchet._statistics.pairs import CANDIDATE, PairedRuns, Tally
from ratchet._terminal import listing, plural

ALPHA = 0.05
"""The chance of a version where there is no gain."""
FEWEST_CASES = math.ceil(-math.log2(ALPHA))
"""With fewer, chance alone would too often mend them all."""

_USUAL_CASES = 70
"""They confirm four times in five a change that mends 20% of the cases and breaks 5%."""
_EARLY_SHARE = 0.1
"""Of the significance level, for each analysis but the last."""
_ROUNDS = (1, 2, 4, 8)
"""Runs of a case at each analysis."""
_HOPELESS = (0.6, 0.4, 0.25)
"""The p-value above which each early analysis gives up."""
_PROBES = 6
"""Cases that run a second time, to show whether repeats differ."""
_SMALLEST_GROUP = 3

_NO_GAIN = Finding("blocked", "The held-out cases do not confirm a gain.")
_UNCLEARED = Finding(
    "inconclusive", "It is cheaper, but the budget did not reach every held-out case."
)


@dataclass(frozen=True, slots=True)
class Aim:
    goal: Literal["accuracy", "cost", "match"] = "accuracy"
    margin: float = 0
    """The net fall in pass rate that the last two allow, as a fraction."""


HIGHER = Aim()


@dataclass(slots=True)
class Confirmation:
    finding: Finding
    evidence: PairedRuns = field(default_factory=PairedRuns)
    invalid: bool = False
    """Whether a run that could not be graded ended it."""


def check_enough(cases: Split, max_runs: int | None) -> None:
    """Before anything is spent on a search whose result could never be confirmed."""
    if (held := len(cases.holdout)) < FEWEST_CASES:
        raise InputError(
            f"No gain can be confirmed on {plural(held, 'held-out case')}. It takes at least "
            f"{FEWEST_CASES}, and about {_USUAL_CASES} for a gain of 15 points. Add cases, or mark "
            "more with `metadata.split: holdout`."
        )
    if max_runs is not None and max_runs < (least := math.ceil(2 * FEWEST_CASES / RESERVE)):
        raise InputError(f"No gain can be confirmed in {max_runs} runs. Give at least {least}.")


def reach(cases: Split) -> str:
    """What the held-out cases can show, for the user to read before the spending starts."""
    held = len(cases.holdout)
    if held >= _USUAL_CASES:
        return f"{held:,} cases are held out."
    return (
        f"{held} held-out cases can confirm no gain below {100 * FEWEST_CASES / held:.0f} points, "
        f"and a gain of 15 points usually takes about {_USUAL_CASES}."
    )


def confirm(backend: Runs, start: str, finalist: Candidate, cases: Split, aim: Aim) -> Confirmation:
    critical = [case for case in (*cases.train, *cases.holdout) if case.critical]
    critical += [case for case, run in finalist.runs.items() if run.critical_failures]
    by_id = {case.id: case for case in (*cases.train, *cases.holdout)}
    texts = REFERENCE if aim.goal == "match" else start, finalist.text
    candidates: set[str] = set()

    def supply(wanted: Sequence[tuple[int, str]], _: object) -> Sequence[Run]:
        runs = backend.run([(texts[side], by_id[case]) for side, case in wanted])
        candidates.update(run.id for (side, _), run in zip(wanted, runs, strict=True) if side)
        return runs

    def settles(run: Run) -> Finding | None:
        if run.error:
            return Finding("inconclusive", f"{run.case.name} is invalid: {run.error}")
        if run.id in candidates and run.failed_critically:
            return Finding("blocked", f"It fails {run.case.name}, which is critical.")
        return None

    trial = Trial(supply, settles)
    question = _IsItBetter(trial, backend.runs_left, cases.holdout)
    try:
        trial.run([(CANDIDATE, case.id) for case in critical])
        if aim.goal == "accuracy":
            finding = question.decide({step.goal for step in finalist.steps})
        else:
            finding = question.is_as_good(aim, 1 - len(finalist.text) / len(start))
    except SettledError as settled:
        invalid = settled.finding.outcome == "inconclusive"
        return Confirmation(settled.finding, question.evidence, invalid=invalid)
    except BudgetSpentError as spent:
        finding = Finding("inconclusive", str(spent))
    return Confirmation(finding, question.evidence)


class _IsItBetter:
    """Which cases run again never depends on which version did better, so the test stays exact."""

    def __init__(self, trial: Trial, runs_left: Callable[[], int], cases: Sequence[Case]) -> None:
        self.evidence = PairedRuns()
        self._trial, self._runs_left, self._cases = trial, runs_left, cases

    @property
    def _pairs(self) -> dict[Case, list[tuple[Run, Run]]]:
        return {c: self._trial.pairs[c.id] for c in self._cases if c.id in self._trial.pairs}

    def decide(self, goals: Collection[Goal]) -> Finding:
        self._draw(self._cases)
        alpha = ALPHA
        for rounds, hopeless in zip(_ROUNDS[1:], _HOPELESS, strict=True):
            # An analysis of too few cases to reach its level spends none of it.
            early = ALPHA * _EARLY_SHARE if 2 ** -len(self._pairs) <= ALPHA * _EARLY_SHARE else 0
            if finding := self._gain(goals, early):
                return finding
            if "cost" not in goals and self._p_value() > hopeless:
                return _NO_GAIN
            if not self._repeat(rounds):
                break
            alpha -= early
        return self._gain(goals, alpha) or _NO_GAIN

    def is_as_good(self, aim: Aim, shorter_by: float) -> Finding:
        """Whether the pass rate is within the margin, and for the goal of cost, at a saving."""
        self._draw(self._cases)
        cost = rules.cost_of(self.evidence.by_case())
        saves = cost and cost.rise < 0 and cost.p_value(-1) <= ALPHA
        if cost and saves:
            saving = f"A saving of {-cost.rise:.1%} in {cost.name} is confirmed."
        elif cost:
            saving = f"No saving in {cost.name} is confirmed."
        else:
            saving = "The provider reports no tokens, so no saving is measured."
        if aim.goal == "cost":
            if not saves and (cost or shorter_by <= 0):
                return Finding("blocked", saving)
            saving += f" The text is {shorter_by:.0%} shorter." * (shorter_by > 0)
            if not aim.margin:
                return self._cleared(Finding("pass", saving, "cost"))
        tallies = self.evidence.tallies
        for _ in range(_ROUNDS[2]):  # Those that rose run again too, or luck would hide a fall.
            self._draw([c for c in self._pairs if tallies[c.id].change and self._is_open(c)])
        margin = f"the margin of {100 * aim.margin:g} points"
        if len(self._pairs) < len(self._cases):
            return Finding("inconclusive", "The budget did not reach every held-out case.")
        if (fall := -fmean(tally.change for tally in tallies.values())) > aim.margin + 1e-9:
            return Finding("blocked", f"It is {100 * fall:.1f} points lower, past {margin}.")
        if fallen := _wiped_out(self._groups()):
            return Finding("blocked", f"It is within {margin}, but these fell: {listing(fallen)}.")
        return Finding("pass", f"The held-out pass rate is within {margin}. {saving}", "cost")

    def _gain(self, goals: Collection[Goal], alpha: float) -> Finding | None:
        """Only a gain that the search aimed at is tested, so the others take none of `alpha`."""
        accuracy = alpha * (0.8 if "cost" in goals else 1) if "accuracy" in goals else 0
        if self._p_value() <= accuracy:
            groups = self._groups()
            if fallen := [*fallen_groups(groups, ALPHA), *_wiped_out(groups)]:
                return Finding("blocked", f"It gains overall, but these fell: {listing(fallen)}.")
            return Finding("pass", "The pass rate is confirmed higher.", "accuracy")
        saving = rules.saving(self.evidence.by_case(), (alpha - accuracy) / 2)
        return self._cleared(saving) if saving else None

    def _cleared(self, saving: Finding) -> Finding:
        """No gain in accuracy makes up for a case that a saving breaks."""
        for _ in range(_ROUNDS[-1]):
            tallies = self.evidence.tallies
            worse = [c for c in self._pairs if tallies[c.id].change < 0 and self._is_open(c)]
            if not self._draw(worse):
                break
        if broken := [c.name for c in self._pairs if rules.looks_broken(tallies[c.id])]:
            return Finding("blocked", f"It saves, but breaks held-out cases: {listing(broken)}.")
        if lower_p_value([tally.change for tally in tallies.values()]) <= 4 * ALPHA:
            return Finding("blocked", "It saves, but the pass rate may have fallen.")
        return saving if len(self._pairs) == len(self._cases) else _UNCLEARED

    def _p_value(self) -> float:
        return lower_p_value([-tally.change for tally in self.evidence.tallies.values()])

    def _repeat(self, rounds: int) -> bool:
        """Run cases again while that can tell more. Says whether it did."""
        tallies = self.evidence.tallies
        if len(self.evidence.pairs) == len(tallies):
            self._draw(sorted(self._pairs, key=lambda c: not tallies[c.id].change)[:_PROBES])
        if not any(map(_varies, tallies.values())):
            return False
        before = len(self.evidence.pairs)
        for made in range(1, rounds):
            self._draw([c for c, p in self._pairs.items() if len(p) <= made and self._is_open(c)])
        return rounds == 2 or len(self.evidence.pairs) > before

    def _is_open(self, case: Case) -> bool:
        """A case that gives the same answers twice runs no more, or thrice if they differ."""
        tally = self.evidence.tallies[case.id]
        return _varies(tally) or tally.base_tries < (3 if tally.change else 2)

    def _groups(self) -> dict[str, list[Tally]]:
        groups: dict[str, dict[Case, Tally]] = defaultdict(dict)
        for case, pairs in self._pairs.items():
            for name in _groups_of(case):
                groups[name][case] = self.evidence.tallies[case.id]
            for check in dict.fromkeys(check.name for check in pairs[0][0].checks):
                sides = (sum(_passed(pair[side], check) for pair in pairs) for side in (0, 1))
                before, after = sides
                groups[f"the check {check}"][case] = Tally(before, len(pairs), after, len(pairs))
        return {name: list(members.values()) for name, members in groups.items()}

    def _draw(self, cases: Sequence[Case]) -> int:
        """As many pairs as the budget buys."""
        ids = [case.id for case in cases[: self._runs_left() // 2]]
        for case, pair in zip(ids, filter(None, self._trial.draw(ids)), strict=True):
            self.evidence.add(case, pair)
        return len(ids)


def _wiped_out(groups: Mapping[str, Sequence[Tally]]) -> list[str]:
    return [
        name
        for name, members in groups.items()
        if sum(map(rules.looks_broken, members)) >= _SMALLEST_GROUP
        and not any(tally.candidate_passes for tally in members)
    ]


def _varies(tally: Tally) -> bool:
    return 0 < tally[0] < tally[1] or 0 < tally[2] < tally[3]


def _groups_of(case: Case) -> Iterator[str]:
    yield from case.groups
    if wanted := expected(case):
        yield f"the cases that expect {wanted.text:.60}"


def _passed(run: Run, name: str) -> bool:
    return all(check.passed for check in run.checks if check.name == name)
