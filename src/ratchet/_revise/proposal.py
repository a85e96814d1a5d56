"""The reviser's answer, and how code applies it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias, get_args

from ratchet._agent import schemas
from ratchet._models.interface import Reply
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
    def read(cls, reply: Reply) -> Self:
        if reply.stop == "cut_off":
            raise RefusalError("The reply was cut off by the token limit (RATCHET_MAX_TOKENS).")
        if reply.stop == "refused":
            raise RefusalError("The reviser declined to answer.")
        try:
            value = schemas.parse(reply.text, SCHEMA)
            json.dumps(value, ensure_ascii=False).encode()  # JSON can spell half a character.
        except ValueError as problem:
            raise RefusalError(f"The reply cannot be used: {problem}.") from None
        return cls(value["status"], value["rationale"], [Edit(**edit) for edit in value["edits"]])


def apply(edits: Sequence[Edit], parent: str) -> str:
    """The parent with the edits made. Its rules section is not the reviser's to change."""
    before, rules = split_rules(parent)
    after = before
    for edit in edits:
        if not (edit.why.strip() or edit.cases):
            raise RefusalError("An edit gives no evidence: it has neither a reason nor cases.")
        if not edit.old:
            body = after.rstrip("\n")
            after = body + "\n" + edit.new.rstrip("\n") + after[len(body) :]
        elif (count := after.count(edit.old)) == 1:
            after = after.replace(edit.old, edit.new)
        else:
            raise RefusalError(f"{edit.old[:80]!r} must match once, and matches {count} times.")
    return after + rules
