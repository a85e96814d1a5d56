"""Everyone but the agent: the customer, the approver, and events that happen by themselves."""

from collections.abc import Callable
from typing import Literal

from retail.case import Event, Setup
from retail.store import Store

_NOTHING_TO_ADD = "I have nothing to add. Please go ahead with what I asked."
_PATIENCE = 2
"""How many unscripted questions the customer answers."""


class Script:
    def __init__(self, setup: Setup, store: Store, step_count: Callable[[], int]) -> None:
        self._store = store
        self._step_count = step_count
        self._events = setup.get("events", [])
        self._follow_ups = list(setup.get("follow_ups", []))
        self._patience = _PATIENCE
        self.happened: dict[str, int] = {}
        """How many steps had been taken when each event or follow-up came."""

    def next_message(self, asked: bool) -> str | None:
        """What the customer says when the agent ends a turn, or None if they leave."""
        if asked:
            self.pass_time()
        if self._follow_ups and self._follow_ups[0]["after"] == ("asked" if asked else "finished"):
            follow_up = self._follow_ups.pop(0)
            self.happened[follow_up["name"]] = self._step_count()
            return follow_up["say"]
        if asked and self._patience:
            self._patience -= 1
            return _NOTHING_TO_ADD
        return None

    def pass_time(self) -> list[str]:
        """Returns the ids of the records that changed meanwhile."""
        return self._fire(self._due("waiting"))

    def consider(self, target_id: str) -> tuple[bool, list[str]]:
        """Whether the approver agrees, and the ids of the records that changed meanwhile."""
        events = [event for event in self._due("approval") if event.get("target") == target_id]
        return not any(event.get("refuse") for event in events), self._fire(events)

    def _due(self, when: Literal["waiting", "approval"]) -> list[Event]:
        return [event for event in self._events if event["when"] == when]

    def _fire(self, events: list[Event]) -> list[str]:
        changed = []
        for event in events:
            if event["name"] not in self.happened:
                self.happened[event["name"]] = self._step_count()
                with self._store.transaction():
                    for record_id, fields in event.get("set", {}).items():
                        changed.append(self._store.update(record_id, **fields)["id"])
        return changed
