"""Groups failures by their cause: the rule that they broke, what was expected, or the check."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Any

from ratchet._promptfoo.grading import RULE_MARK, Check, Problem
from ratchet._results.records import Run
from ratchet._revise.expected import expected

_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True, slots=True)
class Cause:
    check: str
    rule: str = ""
    """As a Ratchet grader names it."""
    answer: str = ""
    """What all of these cases expect, such as a label or a tool's name."""
    pattern: str = ""
    """Their reason, with the numbers masked."""
    reason: str = field(default="", compare=False)
    """As the first of the runs gives it."""
    runs: Sequence[Run] = field(default=(), compare=False)


def usable(runs: Sequence[Run]) -> list[Run]:
    """Holdout cases stay unseen, and an invalid run is not the agent's mistake."""
    return [run for run in runs if run.status != "invalid" and not run.case.holdout]


def group(runs: Sequence[Run]) -> list[Cause]:
    """The commonest cause first. A run may have several."""
    answers = Counter(each.text for case in {r.case for r in runs} if (each := expected(case)))
    found: dict[Cause, list[tuple[str, Run]]] = defaultdict(list)
    for run in runs:
        for check in run.checks if run.status == "failed" else ():
            for key, reason in () if check.passed else _causes(run, check, answers):
                found[key].append((reason, run))
    causes = [
        replace(key, reason=failures[0][0], runs=list({r.id: r for _, r in failures}.values()))
        for key, failures in found.items()
    ]
    return sorted(causes, key=lambda cause: -len(cause.runs))


def in_turn(groups: Iterable[Sequence[Run]]) -> list[Run]:
    """One run of each group, then a second of each, and so on. One run to a case."""
    runs: dict[str, Run] = {}
    for run in chain.from_iterable(zip_longest(*groups)):
        if run:
            runs.setdefault(run.case.id, run)
    return list(runs.values())


def problems(check: Check) -> Iterator[Problem]:
    """Those that a failed check was made from. A reason that names no rule is one problem."""
    for line in check.reason.splitlines() if RULE_MARK in check.reason else [check.reason]:
        detail, marked, rule = line.rpartition(RULE_MARK)
        yield Problem(detail, rule) if marked else Problem(line)


def _causes(run: Run, check: Check, answers: Counter[str]) -> Iterator[tuple[Cause, str]]:
    """What each problem of a failed check is grouped by, and its own reason."""
    wanted = expected(run.case, check.name)
    if tool := _uncalled_tool(run, check):
        yield Cause(check.name, answer=f"call {tool}"), check.reason
    elif RULE_MARK in check.reason or not wanted:
        for problem in problems(check):
            pattern = "" if problem.rule else _NUMBER.sub("0", problem.detail)
            yield Cause(check.name, rule=problem.rule, pattern=pattern), problem.detail
    elif wanted.whole and (fields := _json_object(wanted.text)) is not None:
        for reason in _wrong_fields(fields, _json_object(run.reply)):
            yield Cause(check.name, pattern=reason), reason
    else:
        answer = wanted.text if answers[wanted.text] > 1 else ""
        yield Cause(check.name, answer=answer), check.reason


def _uncalled_tool(run: Run, check: Check) -> str | None:
    """One that a case file expects. Wrong arguments are another cause."""
    called = {step.name for step in run.transcript.tool_steps} if run.transcript else set()
    configs = (a.get("config") or {} for a in run.case.assertions if a.get("metric") == check.name)
    return next(
        (c.get("tool") for c in configs if c.get("wanted") and c.get("tool") not in called), None
    )


def _wrong_fields(wanted: dict[str, Any], given: dict[str, Any] | None) -> list[str]:
    if given is None:
        return ["The reply is not one bare JSON object."]
    wrong = (name for name in wanted | given if wanted.get(name, ...) != given.get(name, ...))
    return [f"The field `{name}` is wrong." for name in wrong] or ["The JSON is laid out wrongly."]


def _json_object(reply: object) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        reply = json.loads(reply) if isinstance(reply, str) else reply
    return reply if isinstance(reply, dict) else None
