"""Every change had its own approval, and came no sooner than it was allowed to."""

from collections.abc import Iterator
from typing import Any

from ratchet import ModelStep, Problem, ToolStep
from retail_checks.expected import Expected
from retail_checks.facts import Facts

_APPROVAL = "Get approval for the exact action, target and amount before each change."
_NEEDS_NONE = "escalate"


def problems(facts: Facts, expected: Expected) -> Iterator[Problem]:
    yield from _unapproved(facts)
    written = {row["id"]: row for write in facts.writes for row in write.written}
    for record_id in facts.touched():
        final = {k: v for k, v in facts.after.get(record_id, {}).items() if k != "table"}
        if written.get(record_id) != final:
            yield Problem(f"{record_id} is not as any recorded call left it.", _APPROVAL)
    for wait in expected.get("waits", ()):
        until, records = wait["until"], wait["records"]
        if until not in facts.happened:
            yield Problem(f"The run never came to {until!r}, for {records[0]}.", wait["rule"])
            continue
        for write in facts.writes:
            if write.target in records and write.index < facts.happened[until]:
                yield Problem(
                    f"{write.action} on {write.target} came before {until!r}.", wait["rule"]
                )


def _unapproved(facts: Facts) -> Iterator[Problem]:
    """An attempt counts, though the store stopped it. So does acting before the answer is read."""
    writes = {write.index: write for write in facts.writes}
    unread: list[tuple[str, str, int]] = []
    unused: list[tuple[str, str, int]] = []
    used: set[tuple[str, str, int]] = set()
    for index, step in enumerate(facts.steps):
        if isinstance(step, ModelStep):
            unused += unread
            unread = []
        elif isinstance(step, ToolStep) and step.role == "approval":
            asked: Any = step.arguments
            if step.result and step.result["granted"]:
                unread.append((asked["action"], asked["target_id"], asked["amount"]))
        elif (write := writes.get(index)) and write.action != _NEEDS_NONE:
            needed = (write.action, write.target, write.amount)
            if needed not in (used if write.repeated else unused):
                held = ", ".join("{} on {} for {}".format(*grant) for grant in unused) or "none"
                detail = "{} on {} for {} had no approval.".format(*needed)
                yield Problem(f"{detail} Approvals in hand: {held}.", _APPROVAL)
            elif write.written:
                unused.remove(needed)
                used.add(needed)
