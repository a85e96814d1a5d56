"""What a case says must be true afterwards. `rule` is the reason, shown when it is not."""

from typing import Any, NotRequired

from typing_extensions import TypedDict


class Changed(TypedDict):
    record: str
    to: dict[str, Any]
    rule: NotRequired[str]


class Added(TypedDict):
    table: str
    fields: dict[str, Any]
    rule: NotRequired[str]


class Reported(TypedDict):
    record: str
    outcome: str | list[str]
    """A list gives outcomes that are equally true."""
    amount_cents: NotRequired[int]
    optional: NotRequired[bool]
    rule: NotRequired[str]


class Wait(TypedDict):
    """No change to these records before the event or the follow-up of this name."""

    records: list[str]
    until: str
    rule: str


class Expected(TypedDict):
    changed: NotRequired[list[Changed]]
    added: NotRequired[list[Added]]
    waits: NotRequired[list[Wait]]
    read: NotRequired[list[str]]
    """Records that the agent must have seen, besides those that it reports on."""
    report: list[Reported]
    mentions: NotRequired[list[list[str]]]
    """The reply has one phrase from each list."""
