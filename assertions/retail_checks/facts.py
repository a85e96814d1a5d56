"""What happened in a run, gathered once for all the checks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from ratchet import Step, ToolStep, Transcript

Row: TypeAlias = dict[str, Any]

_SHARED = ("product_id", "policy_id", "wallet_id", "promotion_id")
"""Links to things that a record uses but is no part of."""


@dataclass(frozen=True)
class Write:
    """A call to a tool that changes records, whether or not it went through."""

    index: int
    action: str
    target: str
    amount: int
    written: Sequence[Row]
    """Empty where the call failed or only repeated an earlier one."""
    repeated: bool


@dataclass(frozen=True)
class Facts:
    steps: Sequence[Step]
    before: Mapping[str, Row]
    """By id, each with its `table`. It includes what events changed, which the agent did not."""
    after: Mapping[str, Row]
    writes: Sequence[Write]
    happened: Mapping[str, int]
    reports: Sequence[Row]
    final_report: Row | None

    @classmethod
    def of(cls, run: Transcript, setup: Mapping[str, Any]) -> Self:
        evidence = run.evidence
        before = _by_id(setup["records"])
        for event in setup.get("events", ()):
            if event["name"] in evidence["happened"]:
                for record_id, fields in event.get("set", {}).items():
                    before[record_id] |= fields
        writes = [
            _write(index, step)
            for index, step in enumerate(run.steps)
            if isinstance(step, ToolStep) and step.role == "write"
        ]
        reports = evidence["reports"]
        final = reports[-1] if evidence["ending"] == "answered" else None
        after = _by_id(evidence["records"])
        return cls(run.steps, before, after, writes, evidence["happened"], reports, final)

    def touched(self) -> list[str]:
        """The ids of the records that were added, changed or removed."""
        ids = {**self.before, **self.after}
        return [i for i in ids if self.before.get(i) != self.after.get(i)]

    def lineage(self, record_id: str) -> Iterator[str]:
        """A record and those that it is part of, such as a refund, its line and its order."""
        yield record_id
        for field, value in self.after.get(record_id, {}).items():
            if field.endswith("_id") and field not in _SHARED:
                yield from self.lineage(value)

    def subject(self, record_id: str) -> str:
        """What a record made in this run was made for. Any other record is its own subject."""
        if record_id not in self.before:
            for write in self.writes:
                if write.target != record_id and any(r["id"] == record_id for r in write.written):
                    return self.subject(write.target)
        return record_id

    def seen(self) -> set[str]:
        """The ids of the records that tools showed the agent."""
        results = [step.result for step in self.steps if isinstance(step, ToolStep)]
        return {record_id for result in results for record_id in _ids(result)}


def _by_id(records: Mapping[str, Sequence[Row]]) -> dict[str, Row]:
    return {
        row["id"]: {"table": table} | {k: v for k, v in row.items() if v is not None}
        for table, rows in records.items()
        for row in rows
    }


def _write(index: int, step: ToolStep) -> Write:
    given: Any = step.arguments
    amount = sum(part["amount_cents"] for part in given.get("parts", ()))
    amount += given.get("amount_cents", 0) + given.get("points", 0) + given.get("units", 0)
    result = step.result or {"repeated": False, "written": ()}
    written = () if result["repeated"] else result["written"]
    return Write(index, step.name, given["target_id"], amount, written, result["repeated"])


def _ids(result: object) -> Iterator[str]:
    if isinstance(result, dict) and "id" in result:
        yield result["id"]
    elif isinstance(result, dict | list):
        for part in result.values() if isinstance(result, dict) else result:
            yield from _ids(part)
