"""What the stand-in has learned in one conversation, and how it calls tools and reports."""

import json
import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from datetime import date
from random import Random
from typing import Any, TypeAlias, TypeVar

from ratchet import Call, Request, ToolResult, UserMessage
from retail.report import Item
from retail.standin.habits import Habits

Value = TypeVar("Value")
Work: TypeAlias = Generator[str | Sequence[Call], Request, Value]
Row: TypeAlias = dict[str, Any]

SIZES = {"small": "S", "medium": "M", "large": "L"}


class UnreadableError(Exception):
    """The request is not one that the stand-in was written for."""


@dataclass(frozen=True)
class Change:
    action: str
    target: str
    outcome: str
    arguments: Row = field(default_factory=dict)
    amount: int = 0
    cents: int = 0
    """The money to report."""


def refund(target: str, shares: dict[str, int]) -> Change:
    parts = [{"id": payment, "amount_cents": cents} for payment, cents in shares.items() if cents]
    total = sum(shares.values())
    return Change("refund", target, "refunded", {"parts": parts}, total, total)


def only(rows: Sequence[Value]) -> Value:
    if len(rows) != 1:
        raise UnreadableError
    return rows[0]


def dollars(cents: int) -> str:
    return f"${cents // 100:,}.{cents % 100:02}"


class Desk:
    def __init__(self, request: Request, chance: Random) -> None:
        self.habits = Habits(request.instructions, chance)
        self.message = _last_words(request)
        self.today = date.fromisoformat(self.find(r"\A\[([\d-]{10}),"))
        self._required = {tool.name: tool.parameters["required"] for tool in request.tools}
        self.topic = ""
        self.knows_policy = False
        self.remarks: list[str] = []
        self._tables: dict[str, dict[str, Row]] = {}
        self._items: dict[tuple[str, str], int] = {}
        self._unverified: list[str] = []

    def find(self, pattern: str) -> str:
        """The first group of a pattern in the latest message."""
        if match := re.search(pattern, self.message, re.IGNORECASE):
            return match[1]
        raise UnreadableError

    def id_of(self, prefix: str) -> str:
        return self.find(rf"\b({prefix}-\d+)")

    def rows(self, table: str, **fields: object) -> list[Row]:
        known = self._tables.get(table, {}).values()
        return [row for row in known if all(row.get(k) == v for k, v in fields.items())]

    def row(self, table: str, record_id: str) -> Row:
        return only(self.rows(table, id=record_id))

    def days_since(self, day: str) -> int:
        return (self.today - date.fromisoformat(day)).days

    def call(self, calls: Sequence[Call]) -> Work[list[Any]]:
        if not calls:
            return []
        request = yield calls
        answers = request.messages[-len(calls) :]
        return [json.loads(answer.content) for answer in answers if isinstance(answer, ToolResult)]

    def read(self, *record_ids: str, search: Sequence[str] = ()) -> Work[None]:
        calls: list[Call] = [("get_record", {"record_id": wanted}) for wanted in record_ids]
        calls += [("search_products", {"query": query}) for query in search]
        if not self.knows_policy and self.habits.told("reads_policy"):
            self.knows_policy = True
            calls.append(("read_policy", {"topic": self.topic}))
        for result in (yield from self.call(calls)):
            for table, rows in (
                {"products": result} if isinstance(result, list) else result
            ).items():
                if isinstance(rows, list):
                    self._tables.setdefault(table, {}).update((row["id"], row) for row in rows)

    def approve(self, changes: Sequence[Change]) -> Work[set[str]]:
        """Ask for each change, read again what moved meanwhile, and return the refused targets."""
        if not self.habits.told("gets_approval"):
            yield from self.call([self._as_call(change) for change in changes])
        asks = [{"action": c.action, "target_id": c.target, "amount": c.amount} for c in changes]
        answers = yield from self.call([("request_approval", ask) for ask in asks])
        yield from self.read(*(i for a in answers for i in a.get("changed_meanwhile", [])))
        return {c.target for c, a in zip(changes, answers, strict=True) if not a.get("granted")}

    def carry_out(self, changes: Sequence[Change], refused: set[str]) -> Work[None]:
        hand_off = {"reason": "Approval was refused."}
        changes = [
            Change("escalate", c.target, "escalated", hand_off) if c.target in refused else c
            for c in changes
        ]
        calls = [self._as_call(change) for change in changes]
        for change, result in zip(changes, (yield from self.call(calls)), strict=True):
            if "error" in result:
                self.remarks.append(f"I could not finish with {change.target}.")
            elif change.outcome:
                self.note(change.target, change.outcome, change.cents)
        self._unverified += [change.target for change in changes[:1]]

    def make(self, *changes: Change) -> Work[None]:
        yield from self.carry_out(changes, (yield from self.approve(changes)))

    def note(self, record_id: str, outcome: str, cents: int = 0) -> None:
        self._items[record_id, outcome] = cents

    def note_earlier(self, record_id: str, as_if_new: str) -> None:
        lapse = self.habits.lapses("earlier_work")
        self.note(record_id, as_if_new if lapse else "already_on_record")

    def note_untouched(self, line: Row) -> None:
        lapse = self.habits.lapses("exact_unchanged")
        self.note(line["order_id"] if lapse else line["id"], "unchanged")

    def ask(self, question: str) -> Work[str]:
        request = yield json.dumps({"status": "waiting", "reply": question, "items": []})
        return _last_words(request)

    def finish(self) -> Work[str]:
        """Report, and return what the customer says next."""
        if self.habits.told("verifies"):
            yield from self.read(*dict.fromkeys(self._unverified))
        self._unverified.clear()
        items = [Item(record_id=i, outcome=o, amount_cents=c) for (i, o), c in self._items.items()]
        sentences = [
            f"{i}: {outcome.replace('_', ' ')}{f', {dollars(cents)}' if cents else ''}."
            for (i, outcome), cents in self._items.items()
        ]
        if items and self.habits.slips():
            items[0]["record_id"] = items[0]["record_id"].replace("-", " ")
        reply = " ".join(sentences + self.remarks)
        report = json.dumps({"status": "done", "reply": reply, "items": items})
        if self.habits.lapses("no_copies"):
            yield [("write_scratch_file", {"name": "report.json", "text": report})]
        return _last_words((yield report))

    def _as_call(self, change: Change) -> Call:
        arguments = {"target_id": change.target, **change.arguments}
        if self.habits.told("schemas"):
            arguments = dict.fromkeys(self._required[change.action], "As asked.") | arguments
        return change.action, arguments


def _last_words(request: Request) -> str:
    last = request.messages[-1]
    if not isinstance(last, UserMessage):
        raise UnreadableError
    return last.text
