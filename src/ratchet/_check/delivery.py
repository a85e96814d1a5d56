"""Finds instructions that never reach the agent, where the config alone shows that."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ratchet._check.report import Diagnostic
from ratchet._files import read_text
from ratchet._own.function import Function
from ratchet._results.records import Column
from ratchet._runner.settings import LARGEST_CONFIG
from ratchet._runner.suite import Suite, Target
from ratchet._terminal import listing

_PLACEHOLDER = re.compile(r"\{\{-?\s*([A-Za-z_]\w*)[\w.]*\s*-?\}\}")
_BUILT_IN = {"env", "loop", "_conversation", "true", "false", "none"}
_PATH = re.compile(r"file://[^\n]+|\S+\.\*?(md|txt|j2)")
_TEMPLATING_OFF = re.compile(r"PROMPTFOO_DISABLE_TEMPLATING\W+(true|1)", re.IGNORECASE)


def delivery_findings(suite: Suite) -> Iterator[Diagnostic]:
    templated = not _TEMPLATING_OFF.search(read_text(suite.config, LARGEST_CONFIG))
    labels = [(column.prompt, column.provider) for column in suite.targets]
    for column, target in suite.targets.items():
        if _PATH.fullmatch(column.text):
            yield _lost(
                f"No file fits {column.text}, so the agent is sent that path as its prompt.",
                "Correct the path under `prompts`.",
            )
        elif templated and not target.computed:
            yield from _template(column, suite)
        if column.prompt.endswith(".txt") and labels.count((column.prompt, column.provider)) > 1:
            message = f"A `---` line cuts {column.prompt} into several prompts."
            yield _at_risk(message, "If it is one prompt, rename it to .md.")
        yield from _provider(target)
    if fixed := [case.name for case, test in suite.tests.items() if test.get("providerOutput")]:
        yield _lost("Some cases never call the agent.", "Remove their providerOutput.", fixed)


def reads_for_itself(function: Function, instructions: Path) -> Diagnostic:
    return _at_risk(
        f"{function.name} takes no instructions, so no draft can reach it, and a run counts "
        f"only if it opens {instructions.name} itself.",
        "Give it a parameter named `instructions`.",
    )


def _template(column: Column, suite: Suite) -> Iterator[Diagnostic]:
    """nunjucks drops comments, and placeholders that it has no value for."""
    if "{% raw" in column.text:
        return
    if re.search(r"\{#.*?#\}", column.text, re.DOTALL):
        yield _at_risk(
            f"The text between {{# and #}} in {column.prompt} is dropped as a comment.",
            "If the agent should see it, put it between {% raw %} and {% endraw %}.",
        )
    logic = " ".join(re.findall(r"\{%.*?%\}", column.text, re.DOTALL))
    names = set(_PLACEHOLDER.findall(column.text)) - _BUILT_IN - set(re.findall(r"\w+", logic))
    tests = [suite.tests[case] for case in suite.targets[column].steps]
    if any((test.get("options") or {}).get("transformVars") for test in tests):
        return
    if unset := sorted(names - {name for test in tests for name in test.get("vars") or ()}):
        shown = listing(["{{" + name + "}}" for name in unset])
        yield _lost(
            f"No case gives a value for {shown} in {column.prompt}, so it is sent as nothing.",
            "Correct the name, or add it to the cases' vars.",
        )


def _provider(target: Target) -> Iterator[Diagnostic]:
    if re.match(r"https?(:|$)", url := target.provider["id"]):
        request = url + json.dumps(target.provider["config"])
        if not re.search(r"\{\{[^}]*\bprompt\b|file://|transformRequest", request):
            yield _lost(f"The request to {url} lacks " + "{{prompt}}.", "Add it to `body`.")


def _lost(message: str, fix: str, cases: Sequence[str] = ()) -> Diagnostic:
    return Diagnostic("instructions", message, fix, cases)


def _at_risk(message: str, fix: str) -> Diagnostic:
    return Diagnostic("instructions", message, fix, level="warning")
