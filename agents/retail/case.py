"""What a case gives the store: its records, its customer and what happens along the way."""

from typing import Any, Literal, NotRequired, TypeAlias

from typing_extensions import TypedDict

Record: TypeAlias = dict[str, Any]
Records: TypeAlias = dict[str, list[Record]]
"""By table."""


class FollowUp(TypedDict):
    """The customer's next message, sent once the agent has asked, or has finished."""

    name: str
    after: Literal["asked", "finished"]
    say: str


class Event(TypedDict):
    """Happens when time passes, or when approval is asked for `target`."""

    name: str
    when: Literal["waiting", "approval"]
    target: NotRequired[str]
    refuse: NotRequired[bool]
    set: NotRequired[dict[str, Record]]
    """New field values, by record id."""


class Setup(TypedDict):
    today: str
    customer: NotRequired[str]
    """Absent where a member of staff is asking."""
    request: str
    follow_ups: NotRequired[list[FollowUp]]
    events: NotRequired[list[Event]]
    records: Records
    amendments: NotRequired[dict[str, str]]
    """Text added to a policy, by topic."""
    new_arguments: NotRequired[dict[str, dict[str, str]]]
    """By action, the further text arguments that it requires, with their descriptions."""
