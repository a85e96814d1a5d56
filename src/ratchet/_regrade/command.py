"""Writes a copy of a results file, in which only the grades differ."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

from ratchet._errors import InputError
from ratchet._files import create_if_absent, read_text
from ratchet._models.interface import STANDIN
from ratchet._results.identity import CaseIndex
from ratchet._results.read import LARGEST_FILE, read_results
from ratchet._results.records import Case, Column, Row, Run
from ratchet._results.rows import read_run, was_redacted
from ratchet._runner.process import Workspace
from ratchet._runner.runner import Runner, RunSettings, open_runner

_GRADES = ("success", "score", "namedScores", "gradingResult", "failureReason", "error")
_UNMATCHED = "The config no longer has this case, with the input that the run was given."
_COUNTS = (
    ("testPassCount", "successes"),
    ("testFailCount", "failures"),
    ("testErrorCount", "errors"),
)
"""promptfoo's names for a column's and an eval's counts, by `failureReason`."""


@dataclass(frozen=True, slots=True)
class Flip:
    version: str
    case: str
    before: str
    after: str
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Regrading:
    format: int = 1
    results: str
    regraded: int
    unmatched: list[str]
    """The cases of the runs that could not be regraded, and are now invalid."""
    changed: list[Flip]
    standin: bool


def regrade(path: Path, config: Path, out: Path | None) -> Regrading:
    if out and out.exists():
        raise InputError(f"{out} exists, and results are never overwritten. Name another file.")
    results = read_results([path])
    runs = {run.id: run for column in results.runs.values() for run in column}
    saved = json.loads(read_text(path, LARGEST_FILE))
    rows = [row for row in saved["results"]["results"] if row["id"] in runs and _has_answer(row)]

    # The stand-in needs no key, and no agent runs.
    with open_runner(
        config, None, RunSettings(workspace=Workspace().with_model(STANDIN))
    ) as runner:
        matched = dict(_matched(runner, [runs[row["id"]] for row in rows]))
        if not matched:
            raise InputError(f"No answered run in {path} is of a case in {config}. Check -c.")
        responses = {
            row["id"]: row["response"] | {"latencyMs": row.get("latencyMs")} for row in rows
        }
        replies = [(*found, responses[run]) for run, found in matched.items()]
        graded = dict(zip(matched, runner.grade(replies), strict=True))

    changed = []
    for row in rows:
        before = runs[row["id"]]
        new = graded.get(before.id, {"success": False, "failureReason": 2, "error": _UNMATCHED})
        row.update({name: new.get(name) for name in _GRADES}, judgeCost=new.get("judgeCost", 0))
        if before.id in matched:
            row["testCase"] = runner.suite.tests[matched[before.id][1]]
            if (after := read_run(row, before.column)).status != before.status:
                label = results.label(before.column)
                changed.append(
                    Flip(label, before.case.name, before.status, after.status, _why(after))
                )
    _count_again(saved["results"])
    return Regrading(
        results=str(_save(json.dumps(saved), path, out)),
        regraded=len(matched),
        unmatched=[runs[row["id"]].case.name for row in rows if row["id"] not in matched],
        changed=changed,
        standin=any(run.by_standin for run in runs.values()),
    )


def _matched(runner: Runner, runs: Sequence[Run]) -> Iterator[tuple[str, tuple[Column, Case]]]:
    """Each run whose case is still there, with the input that the run was given."""
    targets, index = runner.suite.targets, CaseIndex(runner.suite.tests, str(runner.suite.folder))
    for run in runs:
        alike = index.alike(run.case, run.column.origin.folder)
        if len(alike) == 1:
            # The version may be gone too. Any column that runs the case has its checks.
            columns = (column for column, target in targets.items() if alike[0] in target.steps)
            column = max(columns, key=lambda other: other.prompt == run.column.prompt)
            if not targets[column].computed:
                column = runner.with_prompt(column, " as saved", run.column.text)
            yield run.id, (column, alike[0])


def _has_answer(row: Row) -> bool:
    """One that is as the agent gave it. Any other keeps its grade."""
    response = row.get("response") or {}
    whole = response.get("output") not in (None, "[output stripped]") and not was_redacted(row)
    return whole and not response.get("error")


def _why(run: Run) -> str:
    reasons = (f"{check.name}: {check.reason}" for check in run.checks if not check.passed)
    return (run.error or next(reasons, "")).partition("\n")[0]


def _count_again(results: dict[str, Any]) -> None:
    """Keep promptfoo's own totals true to the rows, for `promptfoo import`."""
    rows = results["results"]
    for index, prompt in enumerate(results["prompts"]):
        mine = [row for row in rows if row["promptIdx"] == index]
        parts = (
            p
            for row in mine
            for p in (row.get("gradingResult") or {}).get("componentResults") or ()
        )
        passes = Counter(bool(part and part["pass"]) for part in parts)
        scores: Counter[str] = Counter()
        counts: Counter[str] = Counter()
        for row in mine:
            scores.update(row.get("namedScores") or {})
            counts.update(list(row.get("namedScores") or {}))
        prompt.setdefault("metrics", {}).update(
            {name: _count(mine, reason) for reason, (name, _) in enumerate(_COUNTS)},
            score=sum(row.get("score") or 0 for row in mine),
            assertPassCount=passes[True],
            assertFailCount=passes[False],
            namedScores=scores,
            namedScoresCount=counts,
            namedScoreWeights=counts,
        )
    stats = {name: _count(rows, reason) for reason, (_, name) in enumerate(_COUNTS)}
    results.setdefault("stats", {}).update(stats)


def _count(rows: list[Row], reason: int) -> int:
    return sum((row.get("failureReason") or 0) == reason for row in rows)


def _save(text: str, original: Path, out: Path | None) -> Path:
    """A name that another command takes first is passed over."""
    numbered = ((out or original).with_suffix(f".regraded-{n}.json") for n in count(1))
    return next(p for p in chain([out] if out else [], numbered) if create_if_absent(p, text))
