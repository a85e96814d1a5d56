"""The one tool catalogue, bound to one run's store."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ratchet import Tool, ToolError, ToolSpec, object_schema
from retail.actions import ACTIONS, INTEGER, TEXT, Action, amount_of
from retail.case import Record, Records, Setup
from retail.script import Script
from retail.store import Store

_HANDBOOK = Path(__file__).with_name("policies.md").read_text(encoding="utf-8")
POLICIES: dict[str, str] = dict(
    re.findall(r"## (\w+)\n+(.*?)\s*(?=\n## |\Z)", _HANDBOOK, re.DOTALL)
)


def _spec(method: Callable[..., Any], /, **parameters: object) -> ToolSpec:
    description = " ".join((method.__doc__ or "").split())
    return ToolSpec(method.__name__, description, object_schema(parameters))


class Toolbox:
    """Each public method is a tool, and its docstring is what the model reads."""

    def __init__(self, setup: Setup, store: Store, script: Script) -> None:
        self._amendments = setup.get("amendments", {})
        self._new_arguments = setup.get("new_arguments", {})
        self._store = store
        self._script = script
        self._approvals: list[tuple[str, str, int]] = []
        self._done: dict[str, list[Record]] = {}

    def catalogue(self) -> list[Tool]:
        topic = TEXT | {"enum": list(POLICIES)}
        approval = {"action": TEXT | {"enum": list(ACTIONS)}, "target_id": TEXT, "amount": INTEGER}
        scratch = self.write_scratch_file
        return [
            Tool(_spec(self.read_policy, topic=topic), self.read_policy),
            Tool(_spec(self.get_record, record_id=TEXT), self.get_record),
            Tool(_spec(self.search_products, query=TEXT), self.search_products),
            Tool(_spec(self.wait), self.wait),
            Tool(_spec(self.request_approval, **approval), self.request_approval, "approval"),
            *map(self._write_tool, ACTIONS.values()),
            Tool(_spec(self.escalate, target_id=TEXT, reason=TEXT), self.escalate, "write"),
            Tool(_spec(scratch, name=TEXT, text=TEXT), scratch, "scratch"),
        ]

    def read_policy(self, topic: str) -> dict[str, str]:
        """Read a policy, with the general rules for approvals and reports."""
        return {
            name: POLICIES[name] + self._amendments.get(name, "") for name in (topic, "general")
        }

    def get_record(self, record_id: str) -> Records:
        """Read any record by id, with the records related to it, by table."""
        return self._store.around(record_id)

    def search_products(self, query: str) -> list[Record]:
        """List the products whose name has any of these words."""
        words = [word.removesuffix("s") for word in query.lower().split()] or [""]
        products = self._store.dump().get("products", [])
        return [p for p in products if any(word in p["name"].lower() for word in words)]

    def wait(self) -> dict[str, object]:
        """Let an hour pass."""
        return {"changed_meanwhile": self._script.pass_time()}

    def request_approval(self, action: str, target_id: str, amount: int) -> dict[str, object]:
        """Ask to make one change, and wait for the answer before you make it. The answer lists
        any records that changed meanwhile: read those again."""
        self._store.table_of(target_id, *ACTIONS[action].tables)
        granted, changed = self._script.consider(target_id)
        if granted:
            self._approvals.append((action, target_id, amount))
        return {"granted": granted, "changed_meanwhile": changed}

    def escalate(self, target_id: str, reason: str) -> dict[str, object]:
        """Hand a record over to a person. Needs no approval."""

        def write() -> list[Record]:
            self._store.table_of(target_id)
            return [self._store.add("escalations", "ESC", target_id=target_id, reason=reason)]

        return self._once(["escalate", target_id], write)

    def write_scratch_file(self, name: str, text: str) -> dict[str, object]:
        """Save a file in your own workspace."""
        return {"saved": name, "characters": len(text)}  # Simulated: it touches no disk.

    def _write_tool(self, action: Action) -> Tool:
        spec = action.spec
        if added := self._new_arguments.get(spec.name):
            old = spec.parameters
            new = {name: TEXT | {"description": text} for name, text in added.items()}
            optional = old["properties"].keys() - old["required"]
            spec = replace(spec, parameters=object_schema(old["properties"] | new, optional))
        return Tool(spec, partial(self._act, action), "write")

    def _act(self, action: Action, target_id: str, **given: Any) -> dict[str, object]:
        arguments = {k: v for k, v in given.items() if k in action.spec.parameters["properties"]}
        approval = (action.spec.name, target_id, amount_of(arguments))

        def write() -> list[Record]:
            target = self._store.get(target_id, *action.tables)
            if approval not in self._approvals:
                raise ToolError(
                    "there is no unused approval for {} on {}, amount {}.".format(*approval)
                )
            written = action.write(self._store, target, **arguments)
            self._approvals.remove(approval)
            return written

        parts = sorted(arguments.get("parts", []), key=lambda part: part["id"])
        return self._once([approval, arguments | {"parts": parts}], write)

    def _once(self, call: object, write: Callable[[], list[Record]]) -> dict[str, object]:
        """A call is a harmless repeat for as long as what it wrote still stands."""
        key = json.dumps(call, sort_keys=True)
        earlier = self._done.get(key)
        if earlier and all(self._store.get(record["id"]) == record for record in earlier):
            return {"written": earlier, "repeated": True}
        with self._store.transaction():
            self._done[key] = write()
        return {"written": self._done[key], "repeated": False}
