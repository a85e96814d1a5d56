"""What tells one case from another, and finds a case again in another edition of its suite."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from ratchet._files import digest
from ratchet._results.names import hints
from ratchet._results.records import HIDDEN, Case, Row

TWIN = "ratchet_twin"
"""The key in a case's metadata that tells it from others with the same vars and checks."""
SHARED, NOISE = "ratchet_shared", "ratchet_noise"
"""The keys that name the vars which are not a case's own: `defaultTest`'s, and those of a hook."""

Place = TypeVar("Place")

_SESSION = "sessionId"


def read_case(test: Row, folder: str, hint: str = "") -> Case:
    metadata, own = test.get("metadata") or {}, vars_without(test, SHARED, NOISE)
    given = metadata.get("input", own)
    if (identity := metadata.get("id")) in (None, HIDDEN):
        content = [given, own, test.get("assert") or []]
        identity = digest(_portable(content, folder))[:12]
    return Case(
        id=f"{identity}-{metadata[TWIN]}" if TWIN in metadata else str(identity),
        description=str(test.get("description") or ""),
        # A CSV file gives every value as text, in whichever case it was typed.
        holdout=str(metadata.get("split")).strip().lower() == "holdout",
        critical=str(metadata.get("critical")).strip().lower() == "true",
        input=given,
        metadata=metadata,
        assertions=[*map(dict, test.get("assert") or ())],
        threshold=test.get("threshold"),
        hint=hint,
    )


def hints_of(tests: Mapping[Place, Row]) -> dict[Place, str]:
    """For the tests that have no id of their own. Repeats of one test get the same."""
    cases: dict[Place, tuple[str, Any]] = {}
    for place, test in tests.items():
        if "id" not in (metadata := test.get("metadata") or {}):
            given = metadata.get("input", vars_without(test, SHARED, NOISE))
            cases[place] = str(test.get("description") or ""), given
    distinct = {repr(case): case for case in cases.values()}
    found = dict(zip(distinct, hints(list(distinct.values())), strict=True))
    return {place: found[repr(case)] for place, case in cases.items()}


def set_aside(tests: Iterable[dict[str, Any]], config: Row) -> None:
    """Mark the vars that do not tell which case a test is, so that its id outlasts them."""
    default = config.get("defaultTest")
    shared = (default.get("vars") if isinstance(default, dict) else None) or {}
    givens = (test.get("vars") for test in _declared(config))
    pairs = [pair for given in givens if isinstance(given, dict) for pair in given.items()]
    declared = {name for name, _ in pairs}
    lists = {name for name, value in (*pairs, *shared.items()) if isinstance(value, list)}
    for test in tests if shared or lists or config.get("extensions") else ():
        given, metadata = test.get("vars") or {}, test.get("metadata") or {}
        # A list makes several cases of one test, and gives them all its id.
        chosen = [given[name] for name in sorted(lists) if isinstance(given.get(name), str)]
        if chosen and "id" in metadata:
            test["metadata"] = metadata | {TWIN: digest(json.dumps(chosen))[:8]}
        marks = {SHARED: [name for name in given if name in shared and given[name] == shared[name]]}
        if config.get("extensions") and not declared.isdisjoint(given):
            marks[NOISE] = [n for n in given if n == _SESSION or n not in {*declared, *shared}]
        if len(given) > sum(map(len, marks.values())):
            test["metadata"] = (test.get("metadata") or {}) | {k: v for k, v in marks.items() if v}


def vars_without(test: Row, *marks: str) -> Row:
    metadata, given = test.get("metadata") or {}, test.get("vars") or {}
    aside = [name for mark in marks for name in metadata.get(mark) or ()]
    return {name: value for name, value in given.items() if name not in aside} if aside else given


def steady(test: Row) -> Row:
    """The test without what a hook makes anew each time."""
    return {**test, "vars": vars_without(test, NOISE)} if "vars" in test else test


def unmarked(test: Row) -> Row:
    kept = {k: v for k, v in (test.get("metadata") or {}).items() if k not in (SHARED, NOISE)}
    return {**test, "metadata": kept} if "metadata" in test else test


def _declared(config: Row) -> Iterator[Row]:
    scenarios = [each for each in config.get("scenarios") or () if isinstance(each, dict)]
    lists = [config.get("tests"), *(each.get(k) for each in scenarios for k in ("config", "tests"))]
    return (test for tests in lists for test in tests or () if isinstance(test, dict))


def tell_apart(tests: Iterable[tuple[dict[str, Any], object]], folder: str) -> None:
    """Set apart the tests that would share an id, yet differ in their metadata or in hidden vars.

    Each comes with a mark, which only its repeats share.
    """
    by_vars: dict[str, list[tuple[dict[str, Any], object]]] = {}
    for test, mark in tests:
        if (test.get("metadata") or {}).get("id") in (None, HIDDEN):
            by_vars.setdefault(str(vars_without(test, SHARED, NOISE)), []).append((test, mark))
    for given, twins in by_vars.items():
        if HIDDEN in given or any(steady(test) != steady(twins[0][0]) for test, _ in twins):
            ids = [(read_case(test, folder).id, mark) for test, mark in twins]
            marks = Counter(shared for shared, _ in set(ids))
            for (test, _), (shared, mark) in zip(twins, ids, strict=True):
                if marks[shared] > 1:
                    test["metadata"] = {**(test.get("metadata") or {}), TWIN: mark}


class CaseIndex:
    """The cases of one edition. A case without an id gets a new one when its checks change."""

    def __init__(self, cases: Iterable[Case], folder: str) -> None:
        self._by_id = {case.id: case for case in cases}
        self._by_input: dict[str, list[Case]] = defaultdict(list)
        for case in self._by_id.values():
            self._by_input[_portable(case.input, folder)].append(case)

    def alike(self, case: Case, folder: str) -> list[Case]:
        """Those with its input, narrowed to one where its id, description or metadata can."""
        same = self._by_input.get(_portable(case.input, folder), [])
        for mark in (lambda c: c.id, lambda c: c.description, lambda c: {**c.metadata, TWIN: None}):
            if len(narrowed := [other for other in same if mark(other) == mark(case)]) == 1:
                return narrowed
        return same

    def pair(self, cases: Iterable[Case], folder: str) -> dict[Case, Case | None]:
        """Each with its counterpart here, by id and then by input. None is paired twice."""
        pairs = {case: self._by_id.get(case.id) for case in cases}
        taken = set(pairs.values())
        for case in [case for case, other in pairs.items() if not other]:
            choices = (*self.alike(case, folder), *self._by_input[_portable(case.input, folder)])
            pairs[case] = next((other for other in choices if other not in taken), None)
            taken.add(pairs[case])
        return pairs


def content(case: Case, folder: str) -> str:
    """What a case asks, wherever its project is."""
    return _portable([case.input, case.assertions, case.threshold], folder)


def _portable(value: object, folder: str) -> str:
    text = json.dumps(value, sort_keys=True)
    return text.replace(f"file://{json.dumps(folder)[1:-1]}/", "file://")
