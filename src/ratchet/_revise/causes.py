"""Groups failures by their cause."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ratchet._promptfoo.grading import RULE_MARK
from ratchet._results.records import Run

_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True, slots=True)
class Cause:
    """The failures of one check that broke one rule, or whose reasons differ only in numbers."""

    check: str
    rule: str
    reason: str
    """As the first of the runs gives it."""
    runs: Sequence[Run]


def usable(runs: Sequence[Run]) -> list[Run]:
    """Holdout cases stay unseen, and an invalid run is not the agent's mistake."""
    return [run for run in runs if run.status != "invalid" and not run.case.holdout]


def group(runs: Sequence[Run]) -> list[Cause]:
    """The commonest cause first."""
    found: dict[tuple[str, str], list[tuple[str, str, Run]]] = defaultdict(list)
    for run in runs:
        for check, rule, reason in _problems(run):
            found[check, rule or _NUMBER.sub("0", reason)].append((rule, reason, run))
    causes = [
        Cause(check, *failures[0][:2], list({run.id: run for *_, run in failures}.values()))
        for (check, _), failures in found.items()
    ]
    return sorted(causes, key=lambda cause: -len(cause.runs))


def _problems(run: Run) -> Iterator[tuple[str, str, str]]:
    """Check, rule and reason. Only Ratchet's own graders name a rule."""
    for check in run.checks:
        if run.status == "failed" and not check.passed:
            for line in check.reason.splitlines() if RULE_MARK in check.reason else [check.reason]:
                reason, marked, rule = line.rpartition(RULE_MARK)
                yield (check.name, rule, reason) if marked else (check.name, "", line)
