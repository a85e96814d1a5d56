"""What is wrong with the cases as they are written. Pure."""

import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ratchet._check.report import Diagnostic
from ratchet._errors import InputError
from ratchet._improve.split import split
from ratchet._results.records import Case, wording


def case_findings(groups: Sequence[Sequence[Case]]) -> Iterator[Diagnostic]:
    """Each group holds the cases of one agent, with any repeats."""
    if unchecked := [case.name for group in groups for case in group if not checks(case)]:
        yield Diagnostic(
            "no-checks",
            "Some cases have no checks, so promptfoo passes them whatever the reply.",
            "Give each a check. In YAML, see that `assert` is not indented under `vars`.",
            unchecked,
        )
    alike = [twins for group in groups for twins in _grouped(group, wording)]
    if copies := [same for twins in alike for same in _grouped(twins, _checks_text)]:
        yield Diagnostic(
            "duplicates",
            "Some cases repeat another's input and checks, so they are not separate evidence.",
            "Keep one of each. The gate repeats cases by itself.",
            list(map(_named, copies)),
        )
    if rivals := [twins for twins in alike if len(set(map(_checks_text, twins))) > 1]:
        yield Diagnostic(
            "duplicates",
            "Some cases share an input and differ in their checks.",
            "Make each set one case, with all of its checks.",
            list(map(_named, rivals)),
            "warning",
        )
    if leaks := [twins for group in groups for twins in _leaks(group)]:
        yield Diagnostic(
            "holdout",
            "Some held-out cases are training cases too, so a gain on them proves nothing.",
            "Remove one of each pair, or give both the same split.",
            list(map(_named, leaks)),
        )


def checks(case: Case) -> list[Mapping[str, Any]]:
    """Its assertions, with each set replaced by its members."""
    return [
        member for assertion in case.assertions for member in assertion.get("assert", [assertion])
    ]


def _leaks(cases: Sequence[Case]) -> list[list[Case]]:
    """Across the split that `improve` would use, which is the marked one if there is one."""
    with suppress(InputError):  # Too few cases to split.
        held = set(split(cases).holdout)
        sets = _grouped(cases, wording)
        return [twins for twins in sets if len({case in held for case in twins}) > 1]
    return []


def _grouped(cases: Iterable[Case], key: Callable[[Case], Hashable]) -> list[list[Case]]:
    """The sets of two or more."""
    found: dict[Hashable, list[Case]] = {}
    for case in cases:
        found.setdefault(key(case), []).append(case)
    return [twins for twins in found.values() if len(twins) > 1]


def _checks_text(case: Case) -> str:
    return json.dumps(case.assertions, sort_keys=True)


def _named(twins: Sequence[Case]) -> str:
    names = list(dict.fromkeys(case.name for case in twins))
    return " = ".join(names) if len(names) > 1 else f"{names[0]} ({len(twins)} times)"
