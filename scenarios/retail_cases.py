"""The retail scenarios, as promptfoo tests. A new YAML file is a new scenario."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from case_files import Split, Test, as_test, checked
from ratchet import InputError, graded_by
from ratchet.project import read_yaml
from retail.case import Setup
from retail_checks.expected import Expected
from retail_variants import FormulaError, ScenarioLoader, Variant

FOLDER = Path(__file__).with_name("retail")
CHANGES = Path(__file__).with_name("retail_changes")
MOST_CASES = 1000

_SETUP, _EXPECTED = TypeAdapter(Setup), TypeAdapter(Expected)
_FINISHED = {
    "type": "equals",
    "metric": "finished",
    "transform": "output.evidence.ending",
    "value": "answered",
}


def load(per_scenario: int | None = None) -> Iterator[Test]:
    shop = _read(FOLDER / "shop.yaml")
    change = _read_change(os.environ.get("RATCHET_STORE_CHANGE", ""))
    for path in sorted(FOLDER.glob("*/*.y*ml")):
        scenario = _read(path)
        for number in range(per_scenario or _cases_wanted()):
            setup, expected = _build([shop, change, scenario], path, number)
            split: Split = "holdout" if number % 5 in (2, 4) else "train"
            grader = graded_by("retail_checks:grade", expected)
            test = as_test(f"retail/{path.stem}-{number}", split, setup, _FINISHED, grader)
            test["metadata"]["scenario"] = path.stem
            yield test


def _cases_wanted() -> int:
    text = os.environ.get("RATCHET_CASES") or "1"
    if not text.isdecimal() or not 1 <= int(text) <= MOST_CASES:
        raise InputError(f"RATCHET_CASES is {text!r}. Use a number from 1 to {MOST_CASES}.")
    return int(text)


def _read_change(name: str) -> dict[str, Any]:
    """A lasting change to the store, which every scenario then meets."""
    changes = {path.stem: path for path in sorted(CHANGES.glob("*.yaml"))}
    if name and name not in changes:
        raise InputError(f"RATCHET_STORE_CHANGE is {name!r}. Use one of: {', '.join(changes)}.")
    return _read(changes[name]) if name else {}


def _read(path: Path) -> dict[str, Any]:
    scenario = read_yaml(path, ScenarioLoader)
    if not isinstance(scenario, dict):
        raise InputError(f"{path}: expected keys such as request, records and expect.")
    return scenario


def _build(layers: list[dict[str, Any]], path: Path, number: int) -> tuple[Setup, Expected]:
    variant = Variant(path.stem, number)
    try:
        case = variant.merge(layers)
    except FormulaError as error:
        raise InputError(f"{path}: {error}") from None
    except (AttributeError, KeyError, TypeError):
        shape = "`values` is a mapping, and `records` has lists of records with ids"
        raise InputError(f"{path}: {shape}.") from None
    case = variant.disguise(case | {"today": str(variant.today)})
    postscript, rules = case.pop("postscript", ""), case.pop("rules", {})
    expected = checked(_EXPECTED, case.pop("expect", None), path)
    setup = checked(_SETUP, case, path)
    _check_references(setup, expected, path)
    # A change to the store concerns the cases that add to the tables that its rules name.
    concerned = [added for added in expected.get("added", ()) if added["table"] in rules]
    for added in concerned:
        added["rule"] = rules[added["table"]]
    if concerned:
        setup["request"] += postscript
    return setup, expected


def _check_references(setup: Setup, expected: Expected, path: Path) -> None:
    """An expectation about a record that is not there would check nothing, or never hold."""
    ids = [row["id"] for rows in setup["records"].values() for row in rows]
    named = [
        *(change["record"] for change in expected.get("changed", ())),
        *(item["record"] for item in expected["report"]),
        *(record for wait in expected.get("waits", ()) for record in wait["records"]),
        *expected.get("read", ()),
    ]
    if unknown := sorted(set(named) - set(ids)):
        raise InputError(f"{path}: `expect` names {unknown[0]}, which is not among the records.")
    if len(set(ids)) < len(ids):
        raise InputError(f"{path}: two tables use the same id.")
    if all(item.get("optional") for item in expected["report"]):
        raise InputError(f"{path}: `expect.report` needs an item, or doing nothing could pass.")
