"""The cases that the saved configs call for, to tell whether rows are missing."""

import json
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

from ratchet._results.identity import read_case
from ratchet._results.records import Case, Row


class Plan:
    """promptfoo saves its config whole, whatever was filtered out or cut short."""

    def __init__(self) -> None:
        self._tests: dict[str, tuple[Row, Case]] = {}
        self._in_range: set[str] = set()
        self._seen: set[tuple[str, str]] = set()
        """The values that rows have for the vars that the config gives as lists."""

    def add(self, saved: Row) -> None:
        config, options = saved.get("config") or {}, saved.get("runtimeOptions") or {}
        tests = list(_tests(config))
        start, end = map(str.strip, (options.get("filterRange") or ":").split(":"))
        shard = range(int(start or 0), int(end or len(tests)))
        for index, test in enumerate(tests):
            if options.get("providerFilter") and (test.get("providers") or test.get("prompts")):
                continue
            case = read_case(test, config.get("basePath") or "")
            self._tests[case.id] = test, case
            if index in shard:
                self._in_range.add(case.id)
        for name in {n for test in tests for n, v in test["vars"].items() if isinstance(v, list)}:
            given = (row["testCase"].get("vars") or {} for row in saved["results"]["results"])
            self._seen |= {(name, json.dumps(values.get(name))) for values in given}

    def unrun(self, cases: Iterable[Case]) -> int:
        """Counted rather than matched, as defaults and hooks change a case on its way to a row.

        A glob or a hook may add cases that make up the count, so the shards' ranges count too.
        """
        ran = {case.id: case for case in cases}
        agents = {str(case.metadata.get("agent")) for case in ran.values()} | {"None"}
        tests = {
            name: test
            for name, (test, case) in self._tests.items()
            if str(case.metadata.get("agent")) in agents
        }
        planned = {each for name, test in tests.items() for each in self._ids(name, test)}
        return max(len(planned) - len(ran), len(tests.keys() - self._in_range))

    def _ids(self, own: str, test: Row) -> list[str]:
        lists = {name: v for name, v in test["vars"].items() if self._multiplies(name, v)}
        if not lists:
            return [own]
        choices = (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))
        return [read_case({**test, "vars": test["vars"] | choice}, "").id for choice in choices]

    def _multiplies(self, name: str, value: Any) -> bool:
        """Several settings keep a list whole, and not all are saved. The rows show what it did."""
        if not isinstance(value, list) or (name, json.dumps(value)) in self._seen:
            return False
        return any(isinstance(v, str) and (name, json.dumps(v)) in self._seen for v in value)


def _tests(config: Row) -> Iterator[Row]:
    """In promptfoo's order, with the default vars, and before lists multiply them."""
    layers: list[tuple[Row, Row]] = [({}, test) for test in _inline(config.get("tests"))]
    for scenario in _inline(config.get("scenarios")):
        layers += product(_inline(scenario.get("config")), _inline(scenario.get("tests") or [{}]))
    [default] = _inline([config.get("defaultTest")]) or [{}]
    for shared, test in layers:
        yield {
            **shared,
            **test,
            "vars": _merged("vars", default, shared, test),
            "metadata": _merged("metadata", default, shared, test),
            "assert": [*(shared.get("assert") or ()), *(test.get("assert") or ())],
        }


def _merged(key: str, *tests: Row) -> dict[str, Any]:
    parts = _inline([test.get(key) for test in tests])
    return {name: value for part in parts for name, value in part.items()}


def _inline(entries: Any) -> list[Row]:
    """Without those that only name a file."""
    return [entry for entry in entries or () if isinstance(entry, dict)]
