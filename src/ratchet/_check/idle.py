"""Finds the cases that an agent passes by doing nothing. No model is called."""

from collections.abc import Collection, Sequence

from ratchet._agent.steps import Transcript
from ratchet._check.cases import checks
from ratchet._check.report import Diagnostic
from ratchet._files import read_text
from ratchet._models.idle import APOLOGY
from ratchet._results.records import Case, Column, Run, is_judged
from ratchet._results.rows import read_run
from ratchet._runner.runner import Runner, Wanted
from ratchet._runner.settings import LARGEST_CONFIG
from ratchet._terminal import listing, plural
from ratchet._versions import split_rules


def idle_findings(
    runner: Runner, on_ratchet: Collection[Column]
) -> tuple[list[Diagnostic], list[str]]:
    """Also notes on the cases that could not be tried.

    `on_ratchet` are the columns whose agents take their model from Ratchet.
    """
    if runner.suite.chained:
        return [], ["Cases depend on other runs, so none was tried with an empty reply."]
    columns: dict[Case, Column] = {}
    for column, target in runner.suite.targets.items():
        columns = {case: column for case in target.steps if checks(case)} | columns
    paid: list[str] = []
    unsafe: list[str] = []
    played: list[Wanted] = []
    answered: list[Wanted] = []
    # promptfoo lets such a file replace RATCHET_MODEL, which is what keeps the agent off a model.
    has_env_file = "envPath" in read_text(runner.suite.config, LARGEST_CONFIG)
    for case, column in columns.items():
        if any(map(is_judged, checks(case))):
            paid.append(case.name)
        elif not (column in on_ratchet and _reads_steps(case)):
            answered.append((column, case))
        elif has_env_file or runner.suite.tests[case].get("provider"):
            unsafe.append(case.name)
        else:
            played.append((column, case))
    runs = [*_answer(runner, answered), *_play(runner, played)]

    findings, notes = [], []
    if passed := [run.case.name for run in runs if run.status == "passed"]:
        message = f"Some cases pass with an empty reply, or with only {APOLOGY!r}"
        fix = "Add a check for something that the agent must say or do."
        findings.append(Diagnostic("do-nothing", message, fix, list(dict.fromkeys(passed))))
    if crashed := [run for run in runs if run.status == "invalid"]:
        message = f"Doing nothing makes some runs invalid, not failed. {crashed[0].error}"
        fix = "Make their checks fail on a reply that they cannot read."
        names = list(dict.fromkeys(run.case.name for run in crashed))
        findings.append(Diagnostic("do-nothing", message, fix, names, "warning"))
    if paid:
        notes.append(
            f"A model or a service grades {plural(len(paid), 'case')}. That cost is left out, and "
            f"no empty reply was tried on: {listing(paid, 3)}"
        )
    if unsafe:
        notes.append(
            "A case's own `provider`, or an `envPath`, may name a real model. So no agent that "
            f"does nothing was tried on: {listing(unsafe, 3)}"
        )
    return findings, notes


def _reads_steps(case: Case) -> bool:
    return any("grader" in (check.get("config") or {}) for check in checks(case))


def _answer(runner: Runner, wanted: Sequence[Wanted]) -> list[Run]:
    no_steps = Transcript("", "", {}, ()).as_metadata()
    replies = [
        (*each, {"output": reply, "cost": 0, "metadata": no_steps})
        for each in wanted
        for reply in ("", APOLOGY)
    ]
    rows = zip(replies, runner.grade(replies), strict=True)
    return [read_run(row, column, case) for (column, case, _), row in rows]


def _play(runner: Runner, wanted: Sequence[Wanted]) -> list[Run]:
    """A grader needs the evidence of a real run, so the agent runs, with no rules to help it."""
    bare = {c: runner.with_prompt(c, " idle", split_rules(c.text)[0]) for c in dict(wanted)}
    return runner.run([(bare[column], case) for column, case in wanted])
