"""From a case file to promptfoo tests."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from ratchet._cases import names
from ratchet._cases.checks import LOADED, Assertion, as_text, assertions
from ratchet._cases.records import CaseFields, read_records
from ratchet._cases.tools import tool_checks
from ratchet._errors import InputError
from ratchet._promptfoo.grading import graded_by

Test: TypeAlias = dict[str, Any]
Choice = TypeVar("Choice")

_OF_TOOLS = ("tool", "not_tool", "arguments")
_TRACED = re.compile(r'"type": "(not-)?(trajectory:|trace-)')
_SPLITS = {
    **dict.fromkeys(("train", "training", "dev"), "train"),
    **dict.fromkeys(("holdout", "hold_out", "heldout", "held_out", "test"), "holdout"),
}
_TRUTHS = {
    **dict.fromkeys(("yes", "true", "y", "x", "1"), True),
    **dict.fromkeys(("no", "false", "n", "0"), False),
}


def read_cases(path: Path) -> list[Test]:
    """The cases of an .xlsx, CSV, YAML, JSON or JSON Lines file. An InputError names the line."""
    tests = []
    places: dict[str, str] = {}
    for record in read_records(path):
        try:
            tests.append(test := read_test(record))
        except ValueError as error:
            raise InputError(f"{record.place}: {error}") from None
        if name := test["metadata"].get("id"):
            if name in places:
                raise InputError(f"{record.place}: the id {name!r} is taken, at {places[name]}.")
            places[name] = record.place
    if not tests:
        raise InputError(f"{path} has no cases.")
    return tests


def read_test(record: CaseFields) -> Test:
    """Raises ValueError."""
    given: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    rest: Test = {}
    stated: list[tuple[names.Kind, Any]] = []
    for name, value in record.cells:
        blank = _is_blank(value)
        if name in ("vars", "metadata") and isinstance(value, dict):
            (given if name == "vars" else metadata).update(value)
        elif kind := names.check_kind(name):
            stated += [] if blank else [(kind, value)]
        elif label := names.label(name):
            metadata |= {} if blank else {label: value}
        elif name in ("options", "threshold") and isinstance(value, dict | float | int):
            rest[name] = value
        elif name == "__threshold":
            rest |= {} if blank else {"threshold": float(as_text(value))}
        elif names.CHECK_LIKE.match(name):
            raise ValueError(
                f"{name!r} is no check that Ratchet knows. Rename it, or use `assert`."
            )
        elif name in given:
            raise ValueError(f"there are two columns named {name!r}. Rename one.")
        else:
            given[name] = _said(value) if names.MESSAGE.fullmatch(name) else value
    given.pop("assert", None)  # Indented by mistake. The agent must not see it.
    # An empty message with a check is a case. Without one it is a heading or a footer.
    if not given or (not stated and all(map(_is_blank, given.values()))):
        raise ValueError("the case has no input. Give it a `message`, or remove it.")
    if "description" in metadata:
        rest["description"] = as_text(metadata.pop("description")).strip()
    checks = _checks(stated)
    if _TRACED.search(json.dumps(checks)):
        metadata["tracingEnabled"] = True
    return {
        # The agent is given `metadata.input`, which promptfoo leaves alone.
        "vars": {name: _inert(value) for name, value in given.items()},
        "metadata": {**_tidied(metadata), "input": given},
        "assert": checks,
        **rest,
    }


def _checks(stated: list[tuple[names.Kind, Any]]) -> list[Assertion]:
    """Beside a grader, `expected` is what the grader is told."""
    graders = [as_text(value).strip() for kind, value in stated if kind == "grader"]
    expected = next((value for kind, value in stated if kind == "contains"), None)
    rest = [(k, v) for k, v in stated if k != "grader" and not (graders and v is expected)]
    plain = [(kind, value) for kind, value in rest if kind not in _OF_TOOLS]
    return [
        *(graded_by(grader, expected) for grader in graders),
        *(assertion for kind, value in plain for assertion in assertions(kind, value)),
        *tool_checks([(kind, value) for kind, value in rest if kind in _OF_TOOLS]),
    ]


def _tidied(metadata: dict[str, Any]) -> dict[str, Any]:
    tidied = dict(metadata)
    if "id" in metadata:
        tidied["id"] = as_text(metadata["id"]).strip()
    if "split" in metadata:
        tidied["split"] = _choice("split", metadata["split"], _SPLITS)
    if "holdout" in metadata and _choice("holdout", tidied.pop("holdout"), _TRUTHS):
        tidied["split"] = "holdout"
    if "critical" in metadata:
        tidied["critical"] = _choice("critical", metadata["critical"], _TRUTHS)
    return tidied


def _choice(name: str, value: object, choices: Mapping[str, Choice]) -> Choice:
    if (word := names.plain(value)) not in choices:
        raise ValueError(f"{name} is {value!r}. Use one of: {', '.join(choices)}.")
    return choices[word]


def _is_blank(value: object) -> bool:
    return value is None or not as_text(value).strip()


def _said(value: object) -> object:
    """A message is text in a sheet, so it is in YAML too, unless it has parts."""
    return "" if value is None else value if isinstance(value, list | dict) else as_text(value)


def _inert(value: object) -> object:
    """As a var, a list would multiply the case, and a reference would be loaded."""
    risky = isinstance(value, list | dict) or as_text(value).startswith(LOADED)
    return json.dumps(value, ensure_ascii=False) if risky else value
