"""Finds the cases that an agent passes by doing nothing. No model is called."""

from collections.abc import Collection, Sequence
from pathlib import Path

from ratchet._check.cases import calls_a_service, checks
from ratchet._check.opened import Opened
from ratchet._check.report import Finding
from ratchet._models.idle import APOLOGY, IDLE
from ratchet._results.records import Case, Column, Run
from ratchet._results.rows import read_run
from ratchet._runner.replay import Replay
from ratchet._runner.runner import Job, open_runner
from ratchet._terminal import listing, plural
from ratchet._versions import split_rules


def idle_findings(
    config: Path, opened: Opened, on_ratchet: Collection[Column]
) -> tuple[list[Finding], list[str]]:
    """Also notes on the cases that could not be tried.

    `on_ratchet` are the columns whose agents take their model from Ratchet.
    """
    if opened.chained:
        return [], ["Cases depend on other runs, so none was tried with an empty reply."]
    columns: dict[Case, Column] = {}
    for column, lane in opened.suite.lanes.items():
        columns = {case: column for case in lane.steps if checks(case)} | columns
    paid: list[str] = []
    played: list[Job] = []
    answered: list[Job] = []
    for case, column in columns.items():
        if any(map(calls_a_service, checks(case))):
            paid.append(case.name)
        else:
            (played if column in on_ratchet and _reads_steps(case) else answered).append(
                (column, case)
            )
    runs = [*_answer(opened, answered), *_play(config, played)]

    findings, notes = [], []
    if passed := [run.case.name for run in runs if run.status == "passed"]:
        message = f"Some cases pass with an empty reply, or with only {APOLOGY!r}"
        fix = "Add a check for something that the agent must say or do."
        findings.append(Finding("do-nothing", message, fix, list(dict.fromkeys(passed))))
    if crashed := [run for run in runs if run.status == "invalid"]:
        message = f"Doing nothing makes some runs invalid, not failed. {crashed[0].error}"
        fix = "Make their checks fail on a reply that they cannot read."
        names = list(dict.fromkeys(run.case.name for run in crashed))
        findings.append(Finding("do-nothing", message, fix, names, "warning"))
    if paid:
        notes.append(
            f"A model or a service grades {plural(len(paid), 'case')}. That cost is left out, and "
            f"no empty reply was tried on: {listing(paid, 3)}"
        )
    return findings, notes


def _reads_steps(case: Case) -> bool:
    return any("grader" in (check.get("config") or {}) for check in checks(case))


def _answer(opened: Opened, jobs: Sequence[Job]) -> list[Run]:
    replays = [
        Replay(column, case, {"output": reply, "cost": 0}, saved=True)
        for column, case in jobs
        for reply in ("", APOLOGY)
    ]
    rows = zip(replays, opened.replayer.grade(replays), strict=True)
    return [read_run({"id": "", **row}, replay.column, replay.case) for replay, row in rows]


def _play(config: Path, jobs: Sequence[Job]) -> list[Run]:
    """A grader needs the evidence of a real run, so the agent runs, with no rules to help it."""
    if not jobs:
        return []
    with open_runner(config, "check", model=IDLE, workers=1, fresh=True) as runner:
        bare = {c: runner.variant(c, "idle", split_rules(c.text)[0]) for c in dict(jobs)}
        try:
            return runner.run([(bare[column], case) for column, case in jobs])
        finally:
            runner.journal.path.unlink()
