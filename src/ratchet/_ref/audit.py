"""Finds a check that reads as it did, and has been loosened through the code that it runs."""

import re
from collections.abc import Sequence

from ratchet._gate.live import Matchup
from ratchet._ref.demands import checks_of
from ratchet._results.records import Case, Column, Row, Run, is_judged
from ratchet._results.rows import read_run
from ratchet._runner.runner import Runner
from ratchet._runner.suite import Suite

_CODE = re.compile(r"javascript|python|ruby|file://|package:")
_NEEDS_THE_RUN = re.compile(r"(not-)?(trace|trajectory|latency|cost|perplexity)")
_AGREEMENTS = 5
"""A check may be a judge of the user's own, whose verdicts vary."""


def loosened(runner: Runner, then: Suite, matchup: Matchup, runs: Sequence[Run]) -> list[str]:
    """The cases whose checks pass a reply, real or empty, that the base's checks fail."""
    places: tuple[dict[Case, list[int]], ...] = {}, {}
    for case, old in matchup.cases.items():
        if old and (runner.suite.hooks or _CODE.search(str(then.tests[old]))):
            checks = zip(checks_of(then, old), old.assertions, strict=True)
            own_judge = _CODE.search(str((then.tests[old].get("options") or {}).get("provider")))
            free = {d for d, check in checks if _runs_code(check, bool(own_judge))}
            for side, suite, each in zip(places, (then, runner.suite), (old, case), strict=True):
                side[each] = [n for n, d in enumerate(checks_of(suite, each)) if d in free]
    before, after = (
        runner.with_checks(c, " audit", p) for c, p in zip(matchup.columns, places, strict=True)
    )
    answers = {run.case: run.output for run in runs if run.status == "passed"}
    replies = [
        (c, reply) for c, kept in places[1].items() if kept for reply in (answers.get(c), "")
    ]
    replies = [(case, reply) for case, reply in replies if reply is not None]
    for _ in range(_AGREEMENTS):
        olds = [(matchup.cases[case] or case, reply) for case, reply in replies]
        replies = [
            r for r, s in zip(replies, _grade(runner, before, olds), strict=True) if s == "failed"
        ]
        replies = [
            r for r, s in zip(replies, _grade(runner, after, replies), strict=True) if s == "passed"
        ]
    return list(dict.fromkeys(case.name for case, _ in replies))


def _runs_code(check: Row, own_judge: bool) -> bool:
    """A hosted judge is paid for, and nothing but its settings can have changed."""
    if is_judged(check):
        return own_judge or bool(_CODE.search(str(check)))
    return not _NEEDS_THE_RUN.match(check["type"])


def _grade(runner: Runner, column: Column, replies: Sequence[tuple[Case, object]]) -> list[str]:
    rows = runner.grade([(column, case, {"output": reply}) for case, reply in replies])
    graded = zip(rows, replies, strict=True)
    return [read_run(row, column, case).status for row, (case, _) in graded]
