"""Finds missing keys and a broken install."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from ratchet._check.cases import checks
from ratchet._check.report import Diagnostic
from ratchet._errors import InputError
from ratchet._models.connect import connect
from ratchet._models.interface import is_real
from ratchet._promptfoo import launcher
from ratchet._promptfoo.install import entrypoint
from ratchet._promptfoo.provider import Provider
from ratchet._results.records import Column, is_judged
from ratchet._runner.suite import Suite
from ratchet._terminal import clip, listing

_KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
_MARK = "ratchet.Provider:"
_LOAD = f"""
import os, runpy, sys
sys.path[0] = os.path.dirname(sys.argv[1])
for name, value in runpy.run_path(sys.argv[1]).items():
    if type(value) is getattr(sys.modules.get("{Provider.__module__}"), "Provider", None):
        print("\\n{_MARK}" + name)
"""
_LOAD_SECONDS = 120


def tool_findings() -> Iterator[Diagnostic]:
    found = shutil.which("promptfoo")
    if found and not Path(found).resolve().with_name("ratchet").exists():
        message = f"The `promptfoo` on your PATH, {found}, is not the one that Ratchet pins."
        yield Diagnostic("install", message, "Activate Ratchet's environment.", level="warning")
    if not shutil.which("git"):
        message = "git is not installed, and `gate --base-ref` needs it."
        yield Diagnostic("install", message, "Install it.", level="warning")


def why_unopened(error: InputError) -> Diagnostic:
    """The fault is in the config, unless promptfoo cannot even say its version."""
    command = launcher.command("--version")
    if subprocess.run(command, env=launcher.environment(), capture_output=True).returncode:
        fix = f"Delete {entrypoint().parents[4]}, and it is installed again."
        return Diagnostic("install", f"promptfoo does not start. {error}", fix)
    return Diagnostic("config", str(error), "Mend that, and check again.")


def load_scripts(suite: Suite) -> tuple[list[Diagnostic], set[Column]]:
    """Load each Python provider as promptfoo would, without calling it.

    Gives what is broken, and the columns whose function is a `ratchet.Provider`.
    """
    default, load = launcher.environment()["PROMPTFOO_PYTHON"], cache(_load)
    findings, on_ratchet = [], set()
    for column, target in suite.targets.items():
        if target.script:
            path, name = target.script
            python = target.provider["config"].get("pythonExecutable") or default
            printed, cause = load(python, path)
            if cause:
                message = f"{path.name} does not load: {clip(cause, 300)}"
                findings.append(Diagnostic("install", message, f"It must load in {python}."))
            elif _MARK + name in printed.splitlines():
                on_ratchet.add(column)
    return findings, on_ratchet


def sdk_findings(agent: str) -> Iterator[Diagnostic]:
    """For just after the agent is imported, while the only SDKs loaded are its own."""
    keys = [key for sdk, key in _KEYS.items() if sdk in sys.modules]
    if keys and not any(map(os.environ.get, keys)):
        message = f"{agent} imports a model's SDK, and {' or '.join(keys)} is not set."
        yield Diagnostic("keys", message, "Set it, unless the agent has another.", level="warning")


def model_findings(names: Iterable[str | None]) -> Iterator[Diagnostic]:
    for name in names:
        try:
            if name and is_real(name):
                connect(name)
        except InputError as error:
            yield Diagnostic("keys", f"{name} cannot be used.", str(error))


def key_findings(suite: Suite, refused: Iterable[str]) -> Iterator[Diagnostic]:
    """Of promptfoo's own providers, and of the models that grade."""
    missing = set(refused)
    has_a_key = any(value for name, value in os.environ.items() if name.endswith("_API_KEY"))
    for case, test in suite.tests.items():
        for check in filter(is_judged, checks(case)):
            named = check.get("provider") or (test.get("options") or {}).get("provider")
            if isinstance(named, str) and (key := _KEYS.get(named.partition(":")[0])):
                missing |= set() if os.environ.get(key) else {key}
            elif not named and check["type"] != "webhook" and not has_a_key:
                missing.add(_KEYS["openai"])  # For promptfoo's default grader.
    if missing:
        message = f"The config needs {listing(sorted(missing))}."
        yield Diagnostic("keys", message, "Set it in the environment, or in .env in this folder.")


def _load(python: str, path: Path) -> tuple[str, str]:
    """What the loading printed, and why it failed, if it did."""
    try:
        done = subprocess.run(
            [python, "-c", _LOAD, path],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_LOAD_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return "", str(error)
    cause = done.stderr.strip().rpartition("\n")[2] or "it gave no reason"
    return done.stdout, cause if done.returncode else ""
