"""The gate on saved results."""

import os
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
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
from ratchet._promptfoo.config import default_config
from ratchet._results.errors import NO_CHECKS
from ratchet._results.identity import content
from ratchet._results.read import NoRunsError, read_results
from ratchet._results.records import Column, Results, samples_by_case
from ratchet._statistics.pairs import Outcomes
from ratchet._terminal import listing, plural

_MAY_BE_CUT_SHORT = Finding(
    "inconclusive",
    "No harm shows, but a .jsonl file does not say whether every case ran. Save the results as "
    ".json, or give --partial to judge the cases that are there.",
)


def gate_saved(
    files: Sequence[Path],
    names: tuple[str, str],
    policy: Policy,
    options: Sequence[str],
    settle: Sequence[str],
    partial: bool = False,
) -> Verdict:
    """`names` are the base and the candidate. `partial` accepts that some cases were left out.

    `options` are those of a live gate that reproduces a case, and `settle` of one that decides.
    """
    try:
        results = read_results(files)
    except NoRunsError as error:
        return Verdict("inconclusive", str(error), settle=shlex.join([*_live_gate(), *settle]))
    before, after = pick(results, *names)
    labels = results.label(before), results.label(after)
    gate = _live_gate(Path(after.origin.folder))
    match = Match(*labels, results.runs[before], results.runs[after], [*gate, *options])
    outcomes = Outcomes(samples_by_case(match.base), samples_by_case(match.candidate))
    groups = {run.case.id: run.case.groups for run in match.base}
    decision = judge(outcomes, replace(policy.rule, groups=groups))
    finding = decision.finding
    if not decision.harmed:
        unrun = 0 if partial else results.unrun
        finding = _gaps(match, unrun) or unseen_checks(match, policy) or finding
    if finding.outcome == "pass" and not (results.has_config or partial):
        finding = _MAY_BE_CUT_SHORT
    return report(overruled(match, policy) or finding, match, policy, decision, [*gate, *settle])


def pick(results: Results, base: str, candidate: str) -> tuple[Column, Column]:
    before, after = results.find(base), results.find(candidate)
    if before == after:
        raise InputError(f"--base and --candidate both name {results.label(before)}.")
    return before, after


def _live_gate(*folders: Path) -> list[str]:
    """A folder that is not below this one is another copy of the project."""
    below = (folder for folder in folders if folder.is_relative_to(Path.cwd()))
    return ["ratchet", "gate", "-c", os.path.relpath(default_config(*below))]


def _unlike(match: Match) -> list[str]:
    """The cases that share an id between two evals, and little else."""
    before, after = (
        {r.case.id: r for r in runs}.values() for runs in (match.base, match.candidate)
    )
    asked = {run.case.id: content(run.case, run.column.origin.folder) for run in before}
    return [
        r.case.name for r in after if asked[r.case.id] != content(r.case, r.column.origin.folder)
    ]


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
    elif unlike := _unlike(match):
        reason = (
            f"The versions had other inputs or checks in {listing(unlike)}. Run both on one "
            "suite, or give both the same checks with `ratchet regrade`."
        )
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
