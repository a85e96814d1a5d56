"""Opens a config and makes every check."""

import os
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, chdir, redirect_stdout
from pathlib import Path

from ratchet._check import delivery, setup
from ratchet._check.cases import case_findings
from ratchet._check.estimate import estimate
from ratchet._check.idle import idle_findings
from ratchet._check.opened import Opened, open_config
from ratchet._check.report import Checkup, Estimate, Finding
from ratchet._errors import InputError
from ratchet._models.interface import total_cost
from ratchet._models.standin import STANDIN
from ratchet._own.endpoint import is_url
from ratchet._own.function import Function
from ratchet._own.provider import Setup
from ratchet._results.read import read_results
from ratchet._results.records import Column, Run


def check_config(config: Path, model: str | None, results: Sequence[Path]) -> Checkup:
    if not config.is_file():
        raise InputError(f"There is no config at {config}. Name one with -c, or run ratchet init.")
    config = config.parent.resolve() / config.name
    saved, notes = _saved(config.parent, results)
    findings = list(setup.tool_findings())
    with ExitStack() as cleanup:
        try:
            opened = cleanup.enter_context(open_config(config))
        except InputError as error:
            return Checkup([*findings, setup.why_unopened(error)])
        if not opened.groups:
            return Checkup([*findings, Finding("config", "There are no cases.", "Check `tests`.")])
        broken = list(setup.script_findings(opened.providers.values()))
        own, on_ratchet = _own_agents(opened, model)
        on_ratchet |= {c for c, p in opened.providers.items() if delivery.wraps_ratchet_agent(p)}
        # A model that is named only to be priced needs no key.
        models = model if on_ratchet else None, os.environ.get("RATCHET_REVISER")
        findings += [*broken, *own, *setup.model_findings(models), *setup.key_findings(opened)]
        findings += [*delivery.delivery_findings(config, opened), *case_findings(opened.groups)]
        weak, untried = ([], []) if broken else idle_findings(config, opened, on_ratchet)
    estimates = list(_estimates(opened, on_ratchet, model, saved))
    distinct = {repr(finding): finding for finding in (*findings, *weak)}.values()
    return Checkup(
        findings=sorted(distinct, key=lambda finding: finding.level),
        cases=len(opened.suite.tests),
        estimates=estimates,
        eval_runs=sum(each.cases for each in estimates),
        eval_cost=total_cost(each.eval_cost for each in estimates),
        notes=[*notes, *untried],
    )


def _own_agents(opened: Opened, model: str | None) -> tuple[list[Finding], set[Column]]:
    """What is wrong with the functions that `init` wrapped, and which take an episode."""
    agents: dict[Setup, list[Column]] = {}
    for column, provider in opened.providers.items():
        if provider.setup and not is_url(provider.setup.agent):
            agents.setdefault(provider.setup, []).append(column)
    findings: list[Finding] = []
    on_ratchet: set[Column] = set()
    for own, columns in agents.items():
        try:
            with chdir(own.root), redirect_stdout(sys.stderr):
                function = Function.load(own.agent, own.root)
            for case in opened.suite.lanes[columns[0]].steps:
                function.bind(case.input, "")
        except (InputError, OSError) as error:
            findings.append(Finding("install", f"{own.agent} cannot run.", str(error)))
            continue
        findings += setup.sdk_findings(own.agent)
        findings += delivery.function_findings(function, own.instructions)
        if function.takes_episode:
            on_ratchet.update(columns)
            if model in (None, STANDIN):
                findings.append(Finding("keys", f"{own.agent} has no model.", "Set RATCHET_MODEL."))
    return findings, on_ratchet


def _estimates(
    opened: Opened, on_ratchet: Collection[Column], model: str | None, saved: Sequence[Run]
) -> Iterator[Estimate]:
    table = opened.suite.table
    for column, provider in opened.providers.items():
        own = provider.id if provider.id.startswith(("openai:", "anthropic:")) else None
        named = own or model or (STANDIN if column in on_ratchet else None)
        cases = list(opened.suite.lanes[column].steps)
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
