"""What `ratchet gate` reports, as data, and the rules that need no statistics."""

import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ratchet._compare.totals import Totals, add_up, invalid_cases
from ratchet._gate.blame import Cause
from ratchet._gate.decide import Decision
from ratchet._gate.hunks import Hunk
from ratchet._gate.rules import Criteria, Finding, Gain, Outcome, cost_of, looks_broken, time_of
from ratchet._models.interface import STANDIN
from ratchet._promptfoo.grading import Check
from ratchet._results.records import Case, Run
from ratchet._statistics.intervals import Interval
from ratchet._terminal import listing

EXIT_CODES = {"pass": 0, "blocked": 1, "inconclusive": 3}

_CHURN = (
    "Cases moved both ways, as after any change of model or wording. "
    "To allow a net fall of 5 points, give --margin 5."
)


@dataclass(frozen=True, slots=True)
class Policy:
    """What the user asks of the candidate."""

    rule: Criteria = field(default_factory=Criteria)
    all_pass: bool = False
    critical_checks: Sequence[str] = ()
    model: str | None = None
    """As the user named it."""

    def forbids(self, run: Run) -> bool:
        """Whether this one run of the candidate blocks it."""
        failed = run.status == "failed" or (run.status == "passed" and run.erred)
        return (
            run.failed_critically
            or (failed and (self.all_pass or run.case.critical))
            or any(check.name in self.critical_checks for check in failed_checks(run))
        )

    def insists_on(self, case: Case, assertion: Mapping[str, Any]) -> bool:
        """Whether one failure of it blocks."""
        named = (assertion.get("metric") or assertion.get("type")) in self.critical_checks
        critical = any(
            (c.get("config") or {}).get("critical")
            for c in (assertion, *assertion.get("assert", ()))
        )
        return self.all_pass or case.critical or named or critical

    def with_margin(self, points: float | None) -> "Policy":
        margin = 0 if self.rule.strict else (points or 0) / 100
        return replace(self, rule=replace(self.rule, margin=margin))

    def distrusts(self, run: Run) -> bool:
        return run.by_standin and self.model != STANDIN

    def shared(self, among: int) -> "Policy":
        return replace(self, rule=replace(self.rule, share=1 / among))


@dataclass(frozen=True, slots=True)
class Side:
    label: str
    totals: Totals
    invalid_cases: dict[str, list[str]]
    """By cause."""

    @classmethod
    def of(cls, label: str, runs: Sequence[Run]) -> "Side":
        return cls(label, add_up(runs), invalid_cases(runs))


@dataclass(frozen=True, slots=True)
class FailingCase:
    id: str
    name: str
    finding: str
    """`broken`, `must pass` or `looks broken`."""
    base: tuple[int, int]
    """Passes and valid runs."""
    candidate: tuple[int, int]
    checks: Sequence[Check]
    reproduce: str


@dataclass(frozen=True, slots=True)
class Blame:
    case: str
    cause: Cause
    hunks: Sequence[Hunk]
    runs: int


@dataclass(frozen=True, slots=True)
class Accepted:
    """What a change to the lock accepts."""

    reason: str
    changes: Sequence[str]


@dataclass(frozen=True, slots=True)
class Verdict:
    verdict: Outcome
    reason: str
    cases: Sequence[FailingCase] = ()
    settle: str | None = None
    """The command that would settle it, where one can."""
    mended: Sequence[str] = ()
    """The cases that stand against those which broke."""
    blame: Blame | None = None
    weakened: Sequence[str] = ()
    """What the suite no longer asks."""
    accepted: Accepted | None = None
    could_miss: float | None = None
    """On a pass: the largest fall in pass rate that these runs leave possible."""
    change: Interval | None = None
    gain: Gain | None = None
    rises: dict[str, float | None] = field(default_factory=dict)
    """In cost (or tokens) and median time, as fractions. None is a rise from nothing."""
    base: Side | None = None
    candidate: Side | None = None
    notes: Sequence[str] = ()
    unrun: tuple[int, int] | None = None
    """Where it stopped short: the cases that the candidate never ran, and all of its cases."""
    runs: int = 0
    cost: float | None = None
    """Dollars, for every run and judge of a live gate."""
    standin: bool = False
    saved: str | None = None
    """The file that holds the runs."""
    match: "Match | None" = field(default=None, repr=False, compare=False)
    """The runs themselves, for the HTML report."""
    format: int = 1


@dataclass(frozen=True, slots=True)
class Match:
    """Two versions and their runs."""

    base_label: str
    candidate_label: str
    base: Sequence[Run]
    candidate: Sequence[Run]
    command: Sequence[str]
    """A `ratchet gate` command that runs them."""
    forbids: Callable[[Run], bool] = Policy().forbids


UNNAMED_STANDIN = Finding(
    "inconclusive",
    "No model is named, and the stand-in says nothing of an LLM. "
    "Name one with --model or RATCHET_MODEL; `standin` tries the machinery.",
    lasting=True,
)


def overruled(match: Match, policy: Policy) -> Finding | None:
    """What settles the matter whatever the statistics say."""
    if any(map(policy.distrusts, (*match.base, *match.candidate))):
        return UNNAMED_STANDIN
    if failed := [run.case.name for run in match.candidate if policy.forbids(run)]:
        return Finding("blocked", f"What must always pass failed in {listing(failed, 3)}.")
    return None


def without_checks(cases: Sequence[str]) -> Finding:
    reason = f"Cases without checks: {listing(cases)}. Is `assert` indented under `vars`?"
    return Finding("inconclusive", reason, lasting=True)


def unseen_checks(match: Match, policy: Policy) -> Finding | None:
    """A misspelt name would protect nothing."""
    if policy.critical_checks:
        seen = {check.name for run in match.candidate for check in run.checks}
        if unseen := [name for name in policy.critical_checks if name not in seen]:
            known = listing(sorted(seen), 12)
            reason = f"No check is named {unseen[0]!r}. There are: {known}."
            return Finding("inconclusive", reason, lasting=True)
    return None


def report(
    finding: Finding, match: Match, policy: Policy, decision: Decision | None, settle: Iterable[str]
) -> Verdict:
    findings = {run.case.id: "must pass" for run in match.candidate if policy.forbids(run)}
    if decision:
        findings |= dict.fromkeys(decision.breaks.broken, "broken")
        findings |= {c: "looks broken" for c in decision.breaks.suspects if c not in findings}
    if finding == UNNAMED_STANDIN:
        findings = {}
    names = {run.case.id: run.case.name for run in match.candidate}
    churn = decision and finding.outcome == "blocked" and _looks_like_churn(decision, policy.rule)
    change = decision.change if decision else None
    amounts = (cost_of(decision.evidence), time_of(decision.evidence)) if decision else ()
    base = Side.of(match.base_label, match.base)
    candidate = Side.of(match.candidate_label, match.candidate)
    return Verdict(
        verdict=finding.outcome,
        reason=finding.reason,
        cases=_failing(findings, match),
        settle=shlex.join(settle)
        if finding.outcome == "inconclusive" and not finding.lasting
        else None,
        mended=[names[case] for case in decision.breaks.mended] if decision else (),
        notes=[_CHURN] if churn else [],
        could_miss=decision.could_miss if decision and finding.outcome == "pass" else None,
        change=change,
        gain=finding.gain,
        rises={a.name: a.rise if a.rise < float("inf") else None for a in amounts if a},
        base=base,
        candidate=candidate,
        runs=len(match.base) + len(match.candidate),
        standin=base.totals.standin or candidate.totals.standin,
        match=replace(match, forbids=policy.forbids),
    )


def _looks_like_churn(decision: Decision, rule: Criteria) -> bool:
    breaks = len(decision.breaks.broken) + len(decision.breaks.suspects)
    mends = sum(looks_broken(tally.swapped()) for tally in decision.evidence.tallies.values())
    level = decision.change and decision.change.estimate >= -0.05
    return bool(
        decision.breaks.broken
        and level
        and min(breaks, mends) > 1
        and not (rule.margin or rule.strict)
    )


def failed_checks(run: Run) -> list[Check]:
    return [] if run.status == "invalid" else [check for check in run.checks if not check.passed]


def _failing(findings: dict[str, str], match: Match) -> list[FailingCase]:
    runs: dict[str, tuple[list[Run], list[Run]]] = {case: ([], []) for case in findings}
    for side, found in enumerate((match.base, match.candidate)):
        for run in found:
            if run.case.id in runs and run.status != "invalid":
                runs[run.case.id][side].append(run)
    command = shlex.join(match.command)
    return [
        _case(after[0].case, findings[case], before, after, command)
        for case, (before, after) in runs.items()
    ]


def _case(case: Case, finding: str, before: list[Run], after: list[Run], gate: str) -> FailingCase:
    checks = {check.name: check for run in after for check in failed_checks(run)}
    base, candidate = (
        (sum(run.sample.passed for run in runs), len(runs)) for runs in (before, after)
    )
    reproduce = f"{gate} --case {shlex.quote(case.id)}"
    return FailingCase(case.id, case.name, finding, base, candidate, [*checks.values()], reproduce)
