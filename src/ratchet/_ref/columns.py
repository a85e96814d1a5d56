"""Works out what to compare between the suite at a git ref and the suite in the working tree."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import PurePath

from ratchet._results.identity import CaseIndex
from ratchet._results.records import Case, Column
from ratchet._runner.suite import Suite, Target
from ratchet._versions import NUMBERED, age


def counterparts(then: Suite, now: Suite, mark: str) -> dict[Column, Column]:
    """The base at the ref for each column that has one. `mark` ends the labels at the ref.

    A prompt meets its namesake, and a new one the newest old version that shares its cases. To
    delete the newest version is to go back to the one before, which then meets the deleted one.
    """
    before, after = (list(dict.fromkeys(c.provider for c in s.targets)) for s in (then, now))
    gone, new = [p for p in before if p not in after], [p for p in after if p not in before]
    # Providers that were all renamed, as by a new release of their models, keep their order.
    heirs = dict(zip(new, gone, strict=True)) if len(new) == len(gone) else {}
    bases = {}
    for column, target in now.targets.items():
        related = [
            old for old in then.targets if any(pair_cases(then.targets[old], target).values())
        ]
        replaced = [old for old in related if old.provider in gone]
        replaced = [o for o in replaced if o.provider == heirs.get(column.provider)] or replaced
        if related := [old for old in related if old.provider == column.provider] or replaced:
            bases[column] = _base(column, related, now, mark)
    return bases


def _base(column: Column, related: Sequence[Column], now: Suite, mark: str) -> Column:
    labels, texts = {c.prompt + mark for c in now.targets}, {c.text for c in now.targets}
    newest = max(related, key=lambda old: _age(old, mark))
    if newest.prompt not in labels and _succeeds(newest, column, mark) and _is_newest(column, now):
        return newest
    if namesakes := [old for old in related if old.prompt == column.prompt + mark]:
        # The prompts of one .txt file share a label. An edited one meets the text that is gone.
        return min(namesakes, key=lambda old: (old.text != column.text, old.text in texts))
    if NUMBERED.fullmatch(_stem(column, "")):
        return newest
    # An inline prompt's label is its text, so an edit renames it.
    gone = [old for old in related if old.prompt not in labels]
    return max(gone or [newest], key=lambda old: _likeness(old.text, column.text))


def _is_newest(column: Column, suite: Suite) -> bool:
    """Whether no later numbered version has taken its place."""
    cases = suite.targets[column].steps.keys()
    return not any(
        other.provider == column.provider
        and _succeeds(other, column)
        and not cases.isdisjoint(target.steps)
        for other, target in suite.targets.items()
    )


def pair_cases(then: Target, now: Target) -> dict[Case, Case | None]:
    return CaseIndex(then.steps, str(then.suite.folder)).pair(now.steps, str(now.suite.folder))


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
