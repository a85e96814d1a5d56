"""Runs a broken case with some hunks reverted, to say which of them is to blame."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache

from ratchet._errors import InputError
from ratchet._gate import blame
from ratchet._gate.hunks import FileEdit
from ratchet._gate.live import Matchup
from ratchet._gate.verdict import Blame, FailingCase, Verdict
from ratchet._results.records import Case, Column, Run
from ratchet._runner.budget import StoppedError
from ratchet._runner.runner import Runner
from ratchet._runner.trees import Parts, Version
from ratchet._terminal import plural, say

MARK = " reverted "
"""In the label of each column that blame makes."""
_TO_KNOW_RATES = 3
"""Runs of the case under each version."""


def prompt_edit(runner: Runner, base: Column, candidate: Column) -> FileEdit | None:
    """Where the prompt is sent as its file has it, so that other text needs no copy of the tree."""
    for path in () if runner.suite.targets[candidate].computed else runner.suite.origin.paths():
        text = path.read_text(errors="replace") if path.is_file() else ""
        if (place := text.find(candidate.text)) >= 0 and path.name in candidate.prompt:
            return FileEdit(path, base.text, candidate.text, 1 + text.count("\n", 0, place))
    return None


def find_blame(
    runner: Runner,
    matchup: Matchup,
    verdict: Verdict,
    prompt: FileEdit | None,
    files: Sequence[FileEdit],
) -> Blame | None:
    """For one of the verdict's cases."""
    edits = [*filter(None, [prompt]), *files]
    hunks = [hunk for edit in edits for hunk in edit.hunks(os.path.relpath(edit.path))]
    paired = {case.id: (old, case) for case, old in matchup.cases.items() if old}
    chosen = _most_typical([case for case in verdict.cases if case.id in paired])
    worst = chosen and paired[chosen.id]
    if not (chosen and worst and hunks and verdict.match):
        return None
    case, spent = worst[1], runner.spent.runs
    if len(hunks) == 1:
        return Blame(case.name, "alone", hunks, 0) if chosen.base[0] else None
    say(f"Looking for the cause of {case.name} among {plural(len(hunks), 'hunk')}")
    sides = [
        [r for r in runs if r.case.id == case.id]
        for runs in (verdict.match.base, verdict.match.candidate)
    ]
    cause: blame.Cause = "unknown"
    found: list[int] = []
    with suppress(StoppedError):
        for runs, wanted in zip(sides, zip(matchup.columns, worst, strict=True), strict=True):
            runs += runner.run([wanted] * (_TO_KNOW_RATES - len(runs)))
        tolerated = _usual_failures(sides[0])

        def is_good(run: Run) -> bool:
            return run.sample.passed or (bool(tolerated) and run.sample.failed <= tolerated)

        variants = _Variants(runner, matchup, case, prompt, files)
        if not (rates := blame.rates(*(list(map(is_good, runs)) for runs in sides))):
            return None
        cause, found = blame.find(
            len(hunks),
            lambda applied: any(map(is_good, variants.run(applied))),
            rates,
            blame.MOST_RUNS - (runner.spent.runs - spent),
        )
    return Blame(case.name, cause, [hunks[n] for n in found], runner.spent.runs - spent)


def _most_typical(cases: Sequence[FailingCase]) -> FailingCase | None:
    """Any change breaks a few cases by chance. Those that fail alike point to the real harm."""
    ways = [frozenset(re.sub(r"\d+", "", check.reason) for check in case.checks) for case in cases]
    counts = Counter(ways)
    return cases[max(range(len(cases)), key=lambda n: counts[ways[n]])] if cases else None


def _usual_failures(runs: Sequence[Run]) -> frozenset[str]:
    """The checks that the base fails too, where it mostly fails the case."""
    failed = [run.sample.failed for run in runs if not run.sample.passed]
    return frozenset.intersection(*failed) if 2 * len(failed) > len(runs) else frozenset()


class _Variants:
    def __init__(
        self,
        runner: Runner,
        matchup: Matchup,
        case: Case,
        prompt: FileEdit | None,
        files: Sequence[FileEdit],
    ) -> None:
        self._runner, self._column, self._case = runner, matchup.columns[1], case
        self._prompt, self._files, self._made = prompt, files, 0
        self._in_tree, self._wanted = cache(self._open), cache(self._with_only)

    def run(self, applied: frozenset[int]) -> list[Run]:
        """No run, where the project does not even load with only these hunks."""
        try:
            [run] = self._runner.run([self._wanted(applied)])
        except InputError:
            return []
        if run.error:
            raise StoppedError(run.error)
        return [run]

    def _with_only(self, applied: frozenset[int]) -> tuple[Column, Case]:
        first = len(self._prompt.hunks("")) if self._prompt else 0
        parts = []
        for edit in self._files:
            if (text := edit.with_only(applied, first)) != edit.after:
                parts.append((edit.path, text))
            first += len(edit.hunks(""))
        column, case = self._in_tree(tuple(parts)) if parts else (self._column, self._case)
        checks = self._runner.checks(self._column).get(self._case)
        limited: Mapping[Case, Sequence[int]] = (
            {case: checks} if checks and case == self._case else {}
        )
        column = self._runner.with_checks(column, self._mark(), limited)
        if self._prompt:
            column = self._runner.with_prompt(column, "", self._prompt.with_only(applied, 0) or "")
        return column, case

    def _open(self, parts: Parts) -> tuple[Column, Case]:
        column = self._runner.in_copy(self._column, self._mark(), Version(parts=parts))
        if case := self._runner.counterpart(column, self._case):
            return column, case
        raise InputError("The case is not in this version.")

    def _mark(self) -> str:
        self._made += 1
        return f"{MARK}{self._made}"
