"""Works out what to compare between the suite at a git ref and the suite in the working tree."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path, PurePath

from ratchet._results.records import Case, Column
from ratchet._runner.suite import Suite
from ratchet._terminal import listing
from ratchet._versions import NUMBERED, age

_FILE = re.compile(r'"file://([^":]+)')


def counterparts(then: Suite, now: Suite, mark: str) -> dict[Column, Column]:
    """The base at the ref for each column that has one. `mark` ends the labels at the ref.

    A prompt meets its namesake, and a new one the newest old version that shares its cases. To
    delete the newest version is to go back to the one before, which then meets the deleted one.
    """
    providers = {column.provider for column in now.lanes}
    bases = {}
    for column, lane in now.lanes.items():
        related = [old for old in then.lanes if _related(then.lanes[old].steps, lane.steps)]
        replaced = [old for old in related if old.provider not in providers]
        if related := [old for old in related if old.provider == column.provider] or replaced:
            bases[column] = _base(column, related, now, mark)
    return bases


def _base(column: Column, related: Sequence[Column], now: Suite, mark: str) -> Column:
    labels, texts = {c.prompt + mark for c in now.lanes}, {c.text for c in now.lanes}
    newest = max(related, key=lambda old: _age(old, mark))
    if newest.prompt not in labels and _succeeds(newest, column, mark) and in_use(column, now):
        return newest
    if namesakes := [old for old in related if old.prompt == column.prompt + mark]:
        # The prompts of one .txt file share a label. An edited one meets the text that is gone.
        return min(namesakes, key=lambda old: (old.text != column.text, old.text in texts))
    if NUMBERED.fullmatch(_stem(column, "")):
        return newest
    # An inline prompt's label is its text, so an edit renames it.
    gone = [old for old in related if old.prompt not in labels]
    return max(gone or [newest], key=lambda old: _likeness(old.text, column.text))


def in_use(column: Column, suite: Suite) -> bool:
    """Whether no later numbered version has taken its place."""
    cases = suite.lanes[column].steps.keys()
    return not any(
        other.provider == column.provider
        and _succeeds(other, column)
        and not cases.isdisjoint(lane.steps)
        for other, lane in suite.lanes.items()
    )


def pair_cases(then: Sequence[Case], now: Sequence[Case]) -> dict[Case, Case | None]:
    """By id, or else by input: a case without an id gets a new one when its checks change."""
    by_id = {case.id: case for case in then}
    ids = {case.id for case in now}
    by_input = {_given(case): case for case in then if case.id not in ids}
    return {case: by_id.get(case.id) or by_input.pop(_given(case), None) for case in now}


def suite_notes(then: Suite, now: Suite) -> Iterator[str]:
    """How the suite itself has changed. A weaker suite makes any change look safer."""
    pairs = pair_cases(list(then.tests), list(now.tests))
    kept = set(pairs.values())
    loosened, edited = [], []
    for case, old in pairs.items():
        if old:
            before, after = _checks(then, old), _checks(now, case)
            if before - after or (old.critical and not case.critical):
                loosened.append(case.name)
            elif _given(old) != _given(case) or before != after:
                edited.append(case.name)
    for what, names in (
        ("Cases removed", [case.name for case in then.tests if case not in kept]),
        ("Checks removed or changed, which may have loosened them", loosened),
        ("Cases with a new input or more checks", edited),
        ("New cases, with nothing to compare", [c.name for c, old in pairs.items() if not old]),
    ):
        if names:
            yield f"{what} ({len(names):,}): {listing(names, 10)}"


def loaded_files(suite: Suite) -> set[Path]:
    """The files that the cases have promptfoo load."""
    return _files_named(list(suite.tests.values()), suite.folder)


def grader_files(now: Suite, changed: Sequence[Path]) -> list[Path]:
    """The changed files that an assertion names, or that are in a folder of such files."""
    named = _files_named([case.assertions for case in now.tests], now.folder)
    folders = {path.parent for path in named} - {now.folder}
    return [path for path in changed if path in named or not folders.isdisjoint(path.parents)]


def _files_named(value: object, folder: Path) -> set[Path]:
    names = set(_FILE.findall(json.dumps(value, ensure_ascii=False)))
    return {(folder / name).resolve() for name in names}


def _checks(suite: Suite, case: Case) -> set[str]:
    threshold = suite.tests[case].get("threshold")
    return {suite.digest([assertion, threshold]) for assertion in case.assertions}


def _related(then: Iterable[Case], now: Iterable[Case]) -> bool:
    return any(pair_cases(list(then), list(now)).values())


def _succeeds(later: Column, column: Column, mark: str = "") -> bool:
    """`r2` succeeds `r1` and `baseline`. Nothing succeeds `support`, which production may read."""
    mine, other = (NUMBERED.fullmatch(_stem(one, mark)) for one in (column, later))
    related = mine and other and mine[1] == other[1]
    return bool(related) and _age(later, mark) > _age(column, mark)


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(a=one.split(), b=other.split()).quick_ratio()


def _stem(column: Column, mark: str) -> str:
    return PurePath(column.prompt.removesuffix(mark)).stem


def _age(column: Column, mark: str = "") -> tuple[bool, list[str | int]]:
    return age(_stem(column, mark))


def _given(case: Case) -> str:
    return json.dumps(case.input, sort_keys=True)
