"""A small project around the user's own agent, prompt file and cases, which all stay in place."""

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

from jinja2 import Environment

from ratchet._cases.tests import Test, read_cases
from ratchet._errors import InputError
from ratchet._files import read_text
from ratchet._init.bundled import SUITE
from ratchet._init.layout import CONFIG, Created, lay
from ratchet._own.endpoint import TOKEN, is_url
from ratchet._own.function import Function
from ratchet._parts.code import prompts
from ratchet._parts.part import LARGEST
from ratchet._revise.finding import NO_PROMPT
from ratchet._revise.parent import PLAIN_FILES
from ratchet._runner.trees import files_of
from ratchet._secrets import scrub
from ratchet._terminal import listing, plural
from ratchet._versions import family

GLUE = "ratchet_glue.py"

_BRIDGE = "assertions/bridge.cjs"
_NO_PARTS = "none was found, so list it under metadata.ratchet.parts"
_GLOB = re.compile(r"[*?\[\]{}:]")


def init_own(folder: Path, agent: str, instructions: Path | None, cases: Path) -> Created:
    def near(path: Path) -> str:
        return os.path.relpath(path.parent.resolve() / path.name, folder.resolve())

    if instructions:
        _check_instructions(instructions, near(instructions))
    tests = read_cases(cases)
    if not any(test["assert"] for test in tests):
        raise InputError(f"No case in {cases} has a check. Add a field such as `expected`.")
    if is_url(agent):
        _check_url(agent)
    function = None if is_url(agent) else Function.load(agent, Path(), bool(instructions))
    if not instructions and (not function or function.takes_episode):
        raise InputError(f"{agent} is given its instructions, so name them with --instructions.")
    notes = list(_notes(function, instructions, tests))
    values = {
        "agent": agent,
        "root": os.path.relpath(Path.cwd(), folder.resolve()),
        "cases": near(cases),
    }
    if instructions:
        drafts = function is None or function.carrier is not None
        values["prompts"] = f"file://{near(_versions(instructions) if drafts else instructions)}"
        values["instructions"] = near(instructions)
    parts = [] if instructions else [f"{near(path)}:{name}" for path, name in _prompts_in_code()]
    notes += [] if instructions else [f"Text to revise: {listing(parts, 20) or _NO_PARTS}."]
    made = {CONFIG: _config({"prompts": NO_PROMPT, **values}, parts), GLUE: _template(GLUE)}
    if function and function.takes_episode:
        made[_BRIDGE] = read_text(SUITE / _BRIDGE)
    elif any("grader" in a.get("config", ()) for test in tests for a in test["assert"]):
        raise InputError("A grader reads recorded steps, so the agent must take an `episode`.")
    return lay(folder, made, notes)


def _config(values: Mapping[str, str], parts: Sequence[str]) -> str:
    environment = Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters["quoted"] = partial(json.dumps, ensure_ascii=False)
    return environment.from_string(_template(CONFIG)).render(values, parts=parts)


def _prompts_in_code() -> list[tuple[Path, str]]:
    """In the project's modules that the agent has imported. Instructions come before tools."""
    here = Path.cwd()
    files = (getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()])
    own = {here / name for name in files_of(here)} & {Path(file) for file in files if file}
    found = [
        (each.is_tool, path, each.literal.start, each.name)
        for path in own
        if path.suffix == ".py"
        for each in prompts(read_text(path, LARGEST), path.suffix)
    ]
    return [(path, name) for _, path, _, name in sorted(found)]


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


def _notes(
    function: Function | None, instructions: Path | None, tests: Sequence[Test]
) -> Iterator[str]:
    inputs = [test["metadata"]["input"] for test in tests]
    unused = [name for given in inputs for name in function.bind(given, "")[1]] if function else []
    used = [name for given in inputs for name in given if name not in unused]
    kinds = (check for test in tests for check in test["assert"])
    checks = [c.get("metric", c["type"]) if c["type"] == "javascript" else c["type"] for c in kinds]
    yield f"{plural(len(tests), 'case')}. Input: {listing(used)}. Checks: {listing(checks)}."
    if unused:
        yield f"Neither a check nor a parameter of the agent, so unused: {listing(unused)}."
    if function is None:
        yield "The agent is sent JSON, and must use the `instructions` in it."
    elif function.carrier is None and instructions:
        yield (
            f"{function.name} takes no `instructions`, so it must read {instructions} itself. "
            "Add that parameter to try drafts, or give `ratchet improve` that file as its --part."
        )


def _template(name: str) -> str:
    return (files(__package__) / "templates" / f"{name}.in").read_text("utf-8")
