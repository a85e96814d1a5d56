"""The gate on saved results."""

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ratchet._errors import InputError
from ratchet._gate.decide import judge
from ratchet._gate.rules import Finding
from ratchet._gate.verdict import (
    Match,
    Policy,
    Verdict,
    overruled,
    report,
    unseen_checks,
    without_checks,
)
from ratchet._results.read import NoRunsError, read_results
from ratchet._results.records import Column, Results, samples_by_case
from ratchet._results.rows import NO_CHECKS
from ratchet._statistics.pairs import Evidence
from ratchet._terminal import listing, plural


def gate_saved(
    files: Sequence[Path],
    names: tuple[str, str],
    policy: Policy,
    command: Sequence[str],
    settle: Sequence[str],
    partial: bool = False,
) -> Verdict:
    """`names` are the base and the candidate. `partial` accepts that some cases were left out."""
    try:
        results = read_results(files)
    except NoRunsError as error:
        return Verdict("inconclusive", str(error), settle=shlex.join(settle))
    before, after = pick(results, *names)
    labels = results.label(before), results.label(after)
    match = Match(*labels, results.runs[before], results.runs[after], command)
    evidence = Evidence.of(samples_by_case(match.base), samples_by_case(match.candidate))
    decision = judge(evidence, policy.rule)
    finding = Finding(decision.outcome, decision.reason, decision.gain)
    if not decision.harmed:
        unrun = 0 if partial else results.unrun
        finding = _gaps(match, unrun) or unseen_checks(match, policy) or finding
    return report(overruled(match, policy) or finding, match, policy, decision, settle)


def pick(results: Results, base: str, candidate: str) -> tuple[Column, Column]:
    before, after = results.find(base), results.find(candidate)
    if before == after:
        raise InputError(f"--base and --candidate both name {results.label(before)}.")
    return before, after


def _gaps(match: Match, unrun: int) -> Finding | None:
    """What is missing from the evidence, and might have hidden a fall."""
    runs = (*match.base, *match.candidate)
    before, after = (Counter(run.case.id for run in side) for side in (match.base, match.candidate))
    if unchecked := [run.case.name for run in runs if run.error == NO_CHECKS]:
        return without_checks(unchecked)
    if invalid := sum(run.status == "invalid" for run in runs):
        reason = f"{plural(invalid, 'run')} could not be graded."
    elif alone := [
        run.case.name for run in runs if not (before[run.case.id] and after[run.case.id])
    ]:
        reason = f"Rows are missing. Only one version ran {listing(alone)}."
    elif len({after[case] / tries for case, tries in before.items()}) > 1:
        reason = "Rows are missing: the versions did not repeat the cases alike."
    elif unrun:
        reason = (
            f"Rows are missing for {plural(unrun, 'case')} of the config. "
            "Give every file, or --partial if they were left out on purpose."
        )
    else:
        return None
    return Finding("inconclusive", reason)
