"""The reviser's answer, and how code applies it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias, get_args

from ratchet._agent import schemas
from ratchet._models.interface import Reply, Schema

ProposalStatus: TypeAlias = Literal["revised", "unchanged", "insufficient_evidence"]

_REASONING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_TEXT = {"type": "string"}


def schema(
    statuses: Sequence[ProposalStatus] = get_args(ProposalStatus), bounded: bool = False
) -> Schema:
    """A model writes the keys in this order, so it reasons before it decides.

    A small one may go on with a list until it times out, unless the lists are `bounded`.
    """

    def array(items: Schema, most: int) -> Schema:
        return {"type": "array", "items": items, **({"maxItems": most} if bounded else {})}

    edit = {"old": _TEXT, "new": _TEXT, "why": _TEXT, "cases": array(_TEXT, 5)}
    status = {"type": "string", "enum": list(statuses)}
    edits = array(schemas.object_schema(edit), 6)
    return schemas.object_schema({"rationale": _TEXT, "status": status, "edits": edits})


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
    status: ProposalStatus
    rationale: str
    edits: Sequence[Edit]

    @classmethod
    def read(cls, reply: Reply) -> Self:
        try:
            value = schemas.parse(answer(reply), schema())
            json.dumps(value, ensure_ascii=False).encode()  # JSON can spell half a character.
        except ValueError as problem:
            raise RefusalError(f"The reply cannot be used: {problem}.") from None
        return cls(value["status"], value["rationale"], [Edit(**edit) for edit in value["edits"]])


def answer(reply: Reply) -> str:
    """The text of a finished reply, without the reasoning that some servers leave in it."""
    if reply.stop == "cut_off":
        raise RefusalError("The reply was cut off by the token limit (RATCHET_MAX_TOKENS).")
    if reply.stop == "refused":
        raise RefusalError("The reviser declined to answer.")
    return _REASONING.sub("", reply.text, count=1).strip()
