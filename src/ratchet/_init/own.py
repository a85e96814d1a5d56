"""A small project around the user's own agent, prompt file and cases, which all stay in place."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from ratchet._cases.tests import Test, read_cases
from ratchet._errors import InputError
from ratchet._files import read_text
from ratchet._init.bundled import SUITE
from ratchet._init.layout import CONFIG, Created, lay
from ratchet._own.endpoint import TOKEN, is_url
from ratchet._own.function import Function
from ratchet._revise.parent import PLAIN_FILES
from ratchet._secrets import scrub
from ratchet._terminal import listing, plural
from ratchet._versions import family

GLUE = "ratchet_glue.py"

_BRIDGE = "assertions/bridge.cjs"
_GLOB = re.compile(r"[*?\[\]{}:]")


def init_own(folder: Path, agent: str, instructions: Path, cases: Path) -> Created:
    def near(path: Path) -> str:
        return os.path.relpath(path.parent.resolve() / path.name, folder.resolve())

    _check_instructions(instructions, near(instructions))
    tests = read_cases(cases)
    if not any(test["assert"] for test in tests):
        raise InputError(f"No case in {cases} has a check. Add a field such as `expected`.")
    if is_url(agent):
        _check_url(agent)
        function = None
    else:
        function = Function.load(agent, Path())
    notes = list(_notes(function, instructions, tests))
    drafts = function is None or function.carrier is not None
    values = {
        "prompts": f"file://{near(_versions(instructions) if drafts else instructions)}",
        "agent": agent,
        "root": os.path.relpath(Path.cwd(), folder.resolve()),
        "instructions": near(instructions),
        "cases": near(cases),
    }
    quoted = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
    made = {CONFIG: Template(_template(CONFIG)).substitute(quoted), GLUE: _template(GLUE)}
    if function and function.takes_episode:
        made[_BRIDGE] = read_text(SUITE / _BRIDGE)
    elif any("grader" in a.get("config", ()) for test in tests for a in test["assert"]):
        raise InputError("A grader reads recorded steps, so the agent must take an `episode`.")
    return lay(folder, made, notes)


def _check_instructions(path: Path, named: str) -> None:
    if not read_text(path).strip():
        raise InputError(f"{path} is empty. Name the file that holds the agent's instructions.")
    if path.suffix not in PLAIN_FILES:
        raise InputError(
            f"promptfoo does not read {path.name} as text. Keep the instructions in a file that "
            f"ends in {', '.join(PLAIN_FILES)}."
        )
    if odd := _GLOB.search(named):
        raise InputError(f"promptfoo would take the {odd[0]} in {path} for a pattern. Rename it.")


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise InputError(f"--agent is not a URL: {error}.") from None
    if parts.username or scrub(url) != url or re.search(r"(?i)(key|token)=", parts.query):
        raise InputError(f"The URL holds a secret, which the config must not. Set {TOKEN} instead.")
    if not parts.hostname:
        raise InputError(f"{url} names no host.")


def _versions(path: Path) -> Path:
    """A pattern for the file and the drafts that `revise` puts beside it, if it fits no others."""
    pattern = path.with_name(f"{path.stem}.*{path.suffix[1:]}")
    alone = all(family(found) == family(path) for found in path.parent.glob(pattern.name))
    return pattern if alone else path


def _notes(function: Function | None, instructions: Path, tests: Sequence[Test]) -> Iterator[str]:
    inputs = [test["metadata"]["input"] for test in tests]
    unused = [name for given in inputs for name in function.bind(given, "")[1]] if function else []
    used = [name for given in inputs for name in given if name not in unused]
    checks = [assertion["type"] for test in tests for assertion in test["assert"]]
    yield f"{plural(len(tests), 'case')}. Input: {listing(used)}. Checks: {listing(checks)}."
    if unused:
        yield f"Neither a check nor a parameter of the agent, so unused: {listing(unused)}."
    if function is None:
        yield "The agent is sent JSON, and must use the `instructions` in it."
    elif function.carrier is None:
        yield (
            f"{function.name} takes no `instructions`, so it must read {instructions} itself. "
            "Add that parameter to try drafts and to use `ratchet improve`."
        )


def _template(name: str) -> str:
    return (files(__package__) / "templates" / f"{name}.in").read_text("utf-8")
