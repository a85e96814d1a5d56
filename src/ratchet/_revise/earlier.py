"""The earlier revisions of a prompt, each with what it did."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path, PurePath

from ratchet._results.records import Run
from ratchet._revise import history
from ratchet._revise.effect import Effect, measure
from ratchet._revise.excerpts import excerpt
from ratchet._revise.parent import Parent
from ratchet._revise.proposal import Edit
from ratchet._versions import age, family

_MOST_CHANGES = 8


@dataclass(frozen=True, slots=True)
class Earlier:
    version: str | None
    parent: str
    status: str
    rationale: str
    changes: Sequence[str]
    effect: Effect | None


def recorded(parent: Parent) -> list[history.Attempt]:
    """The attempts in the history that belong to this prompt, the oldest first."""
    ours = family(Path(parent.relative(parent.path)))
    return [
        attempt
        for attempt in history.read(parent.project)
        if any(path and family(Path(path)) == ours for path in (attempt.parent, attempt.version))
    ]


def describe(attempt: history.Attempt) -> Earlier:
    return Earlier(
        version=attempt.version and PurePath(attempt.version).stem,
        parent=PurePath(attempt.parent).stem,
        status=attempt.status,
        rationale=excerpt(attempt.rationale),
        changes=changes(attempt.edits),
        effect=attempt.effect,
    )


def with_results(known: Sequence[Earlier], runs: Mapping[str, Sequence[Run]]) -> list[Earlier]:
    """Adds what the results say of each version, and the versions that a person wrote."""
    written = {entry.version for entry in known}
    by_hand = [
        Earlier(name, before, "edited", "", _difference(runs[before], runs[name]), None)
        for before, name in pairwise(sorted(runs, key=age))
        if name not in written
    ]
    return [
        replace(entry, effect=measure(runs[entry.parent], runs[entry.version]))
        if entry.version and entry.version in runs and entry.parent in runs
        else entry
        for entry in (*by_hand, *known)
    ]


def changes(edits: Sequence[Edit]) -> list[str]:
    sides = (side for edit in edits for side in (("-", edit.old), ("+", edit.new)))
    return _briefly([f"{sign}{text.strip()}" for sign, text in sides if text.strip()])


def _difference(before: Sequence[Run], after: Sequence[Run]) -> list[str]:
    old, new = (runs[0].column.text.splitlines() for runs in (before, after))
    lines = list(difflib.unified_diff(old, new, n=0))[2:]
    return _briefly([line for line in lines if line[0] in "+-" and line[1:].strip()])


def _briefly(lines: Sequence[str]) -> list[str]:
    rest = [f"({len(lines) - _MOST_CHANGES} more)"] if len(lines) > _MOST_CHANGES else []
    return [*(excerpt(line, 200) for line in lines[:_MOST_CHANGES]), *rest]
