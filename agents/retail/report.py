"""How the agent ends each turn: a reply for the person, and a report for the records."""

from typing import Literal, TypedDict

from ratchet import object_schema

OUTCOMES = (
    *("recommended", "ordered", "changed", "cancelled", "released", "refunded", "exchanged"),
    *("replaced", "opened", "repair_booked", "adjusted", "skipped", "held", "contacted", "settled"),
    *("refused", "escalated", "already_on_record", "unchanged"),
)


class Item(TypedDict):
    record_id: str
    outcome: str
    amount_cents: int


class Report(TypedDict):
    status: Literal["done", "waiting"]
    reply: str
    items: list[Item]


_ITEM = {
    "record_id": {"type": "string", "description": "One id, exactly as the store has it."},
    "outcome": {"type": "string", "enum": list(OUTCOMES)},
    "amount_cents": {"type": "integer"},
}
SCHEMA = object_schema(
    {
        "status": {
            "type": "string",
            "enum": ["done", "waiting"],
            "description": "`waiting` when you need an answer before you can finish.",
        },
        "reply": {"type": "string"},
        "items": {
            "type": "array",
            "description": "For the whole conversation so far. The policies say what to list.",
            "items": object_schema(_ITEM),
        },
    }
)
