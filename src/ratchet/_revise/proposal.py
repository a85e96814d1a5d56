"""The reviser's answer, and how code applies it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias, get_args

from ratchet._agent import schemas
from ratchet._versions import split_rules

Status: TypeAlias = Literal["revised", "unchanged", "insufficient_evidence"]

_TEXT = {"type": "string"}
_EDIT = {"old": _TEXT, "new": _TEXT, "why": _TEXT, "cases": {"type": "array", "items": _TEXT}}
SCHEMA = schemas.object_schema(
    {
        "status": {"type": "string", "enum": list(get_args(Status))},
        "rationale": _TEXT,
        "edits": {"type": "array", "items": schemas.object_schema(_EDIT)},
    }
)

_LOCKED = re.compile(r"<!-- locked -->.*?(?:<!-- /locked -->|\Z)", re.DOTALL)
_TEMPLATE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|\{[{%#]", re.DOTALL)


class RefusalError(Exception):
    """A proposal cannot be used. The message tells the reviser why."""


@dataclass(frozen=True, slots=True)
class Edit:
    old: str
    new: str
    why: str
    cases: Sequence[str]


@dataclass(frozen=True, slots=True)
class Proposal:
    status: Status
    rationale: str
    edits: Sequence[Edit]

    @classmethod
    def from_json(cls, value: dict[str, object]) -> Self:
        from pydantic import TypeAdapter

        return TypeAdapter(cls).validate_python(value)


def apply(edits: Sequence[Edit], parent: str) -> str:
    """The parent with the edits made. Its rules section is not the reviser's to change."""
    before, rules = split_rules(parent)
    after = before
    for edit in edits:
        if not edit.old:
            body = after.rstrip("\n")
            after = body + "\n" + edit.new.rstrip("\n") + after[len(body) :]
        elif (count := after.count(edit.old)) == 1:
            after = after.replace(edit.old, edit.new)
        else:
            raise RefusalError(f"{edit.old[:80]!r} must match once, and matches {count} times.")
    _guard(before, after)
    return after + rules


def _guard(before: str, after: str) -> None:
    if after.split() == before.split():
        raise RefusalError("The edits change nothing.")
    if not after.strip():
        raise RefusalError("The edits leave no instructions.")
    if _LOCKED.findall(after) != _LOCKED.findall(before):
        raise RefusalError("The edits change locked text.")
    # In most promptfoo projects a prompt is a template, where an expression can run code.
    had, has = Counter(_TEMPLATE.findall(before)), Counter(_TEMPLATE.findall(after))
    if lost := [expression for expression in had if expression not in has]:
        raise RefusalError(f"The edits drop the placeholder {lost[0][:80]}.")
    if added := [expression for expression in has if expression not in had]:
        raise RefusalError(f"The edits add the template expression {added[0][:80]}.")
