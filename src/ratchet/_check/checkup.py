"""Opens a config and makes every check."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, chdir
from pathlib import Path

from ratchet._check import arrival, delivery, setup
from ratchet._check.cases import case_findings
from ratchet._check.estimate import estimate
from ratchet._check.idle import idle_findings
from ratchet._check.report import Checkup, Diagnostic, Estimate
from ratchet._errors import InputError
from ratchet._models.idle import IDLE
from ratchet._models.interface import STANDIN, total_cost
from ratchet._own.endpoint import is_url
from ratchet._own.function import Function
from ratchet._own.provider import AgentConfig
from ratchet._ref.lock import NAME as LOCK
from ratchet._results.read import read_results
from ratchet._results.records import Column, Run
from ratchet._runner.process import EndedError, Workspace
from ratchet._runner.runner import Runner, RunSettings, open_runner
from ratchet._runner.suite import Suite

_NO_LOCK = f"There is no {LOCK}. `ratchet accept` sets a level for the gate, and makes it cheaper."
_MISSING_KEY = re.compile(r"Missing ([A-Z][A-Z0-9_]+) \(")


def check_config(config: Path, model: str | None, results: Sequence[Path]) -> Checkup:
    if not config.is_file():
        raise InputError(f"There is no config at {config}. Name one with -c, or run ratchet init.")
    saved, notes = _saved(config.parent, results)
    findings = list(setup.tool_findings())
    with ExitStack() as cleanup:
        try:
            runner, missing = _open(config, cleanup)
        except InputError as error:
            return Checkup([*findings, setup.why_unopened(error)])
        if not (suite := runner.suite).groups:
            return Checkup(
                [*findings, Diagnostic("config", "There are no cases.", "Check `tests`.")]
            )
        broken, providers = setup.load_scripts(suite)
        own, functions = _own_agents(suite, model)
        on_ratchet = providers | functions
        # A model that is named only to be priced needs no key.
        models = model if on_ratchet else None, os.environ.get("RATCHET_REVISER")
        findings += [*broken, *own, *setup.model_findings(models)]
        findings += setup.key_findings(suite, missing)
        findings += [*delivery.delivery_findings(suite), *case_findings(suite.groups)]
        weak, untried = ([], []) if broken else idle_findings(runner, on_ratchet)
    revisable, misnamed = arrival.parts_of(suite)
    cannot_run = any(each.kind == "install" for each in (*broken, *own))
    parts = arrival.arrivals(suite, revisable, suite.targets if cannot_run else on_ratchet)
    findings += [*misnamed, *arrival.arrival_findings(parts)]
    estimates = list(_estimates(suite, on_ratchet, model, saved))
    distinct = {repr(finding): finding for finding in (*findings, *weak)}.values()
    return Checkup(
        findings=sorted(distinct, key=lambda finding: finding.level),
        cases=len(suite.tests),
        estimates=estimates,
        parts=parts,
        eval_runs=sum(each.cases for each in estimates),
        eval_cost=total_cost(each.eval_cost for each in estimates),
        notes=[*notes, *untried, *([] if config.with_name(LOCK).exists() else [_NO_LOCK])],
    )


def _open(config: Path, cleanup: ExitStack) -> tuple[Runner, list[str]]:
    """promptfoo stops at a missing key. No model is to be called, so any text will do for it."""
    missing: list[str] = []
    while True:
        workspace = Workspace(variables=dict.fromkeys(missing, "unused")).with_model(IDLE)
        try:
            opened = open_runner(config, None, RunSettings(workspace=workspace))
            return cleanup.enter_context(opened), missing
        except EndedError as error:
            if not (more := {*_MISSING_KEY.findall(error.log)} - {*missing}):
                raise
            missing += sorted(more)


def _own_agents(suite: Suite, model: str | None) -> tuple[list[Diagnostic], set[Column]]:
    """What is wrong with the functions that `init` wrapped, and which take an episode."""
    agents: dict[AgentConfig, list[Column]] = {}
    for column, target in suite.targets.items():
        config = target.provider["config"]
        ours = target.script and {"agent", "root"} <= config.keys()
        if ours and not is_url(config["agent"]):
            agents.setdefault(AgentConfig.of(suite.folder, config), []).append(column)
    findings: list[Diagnostic] = []
    on_ratchet: set[Column] = set()
    for own, columns in agents.items():
        try:
            with chdir(own.root):
                function = Function.load(own.agent, own.root, bool(own.instructions))
            for case in suite.targets[columns[0]].steps:
                function.bind(case.input, "")
        except (InputError, OSError) as error:
            findings.append(Diagnostic("install", f"{own.agent} cannot run.", str(error)))
            continue
        findings += setup.sdk_findings(own.agent)
        if own.instructions and not function.carrier:
            findings.append(delivery.reads_for_itself(function, own.instructions))
        if function.takes_episode:
            on_ratchet.update(columns)
            if model in (None, STANDIN):
                findings.append(
                    Diagnostic("keys", f"{own.agent} has no model.", "Set RATCHET_MODEL.")
                )
    return findings, on_ratchet


def _estimates(
    suite: Suite, on_ratchet: Collection[Column], model: str | None, saved: Sequence[Run]
) -> Iterator[Estimate]:
    table = suite.table
    for column, target in suite.targets.items():
        own = (
            name if (name := target.provider["id"]).startswith(("openai:", "anthropic:")) else None
        )
        named = own or model or (STANDIN if column in on_ratchet else None)
        cases = list(suite.targets[column].steps)
        yield estimate(table.label(column), column, cases, named, saved)


def _saved(folder: Path, results: Sequence[Path]) -> tuple[list[Run], list[str]]:
    """The runs in the files that were named, or else in the latest eval if it can be read."""
    latest = folder / "results" / "latest.json"
    try:
        found = read_results(results or [latest]).runs if results or latest.exists() else {}
    except InputError as error:
        if results:
            raise
        return [], [f"The estimate uses no saved runs. {error}"]
    return [run for runs in found.values() for run in runs], []
