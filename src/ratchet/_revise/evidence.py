"""What the reviser is shown, packed into a budget of tokens."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import TypeVar

from ratchet._results.records import Run
from ratchet._revise.causes import Cause, group, in_turn, usable
from ratchet._revise.earlier import Earlier
from ratchet._revise.excerpts import Example, example, excerpt
from ratchet._revise.spending import PerRun, ToolUse, per_run, tool_use

_BYTES_PER_TOKEN = 3
"""Cautious: English prose has about four."""
_FRAME = 600
"""Bytes for the keys and the totals around the lists."""
_CASES_PER_CAUSE = 5
_MOST_PASSES = 5
_MISFITS = 20
"""How many items of one list may fail to fit before the rest go untried."""

Item = TypeVar("Item")
Shown = TypeVar("Shown")


@dataclass(frozen=True, slots=True)
class Headline:
    check: str
    rule: str
    reason: str
    runs: int
    cases: Sequence[str]


@dataclass(frozen=True, slots=True)
class Evidence:
    passed: int
    failed: int
    causes: Sequence[Headline]
    failures: Sequence[Example]
    passing_cases: Sequence[str]
    passes: Sequence[Example]
    per_run: PerRun
    tools: Sequence[ToolUse]
    earlier: Sequence[Earlier]
    """The newest first."""
    other_causes: Sequence[Headline]
    """Seen under other versions alone."""
    left_out: dict[str, int]
    """How many more items each list would have had."""


def as_text(value: object) -> str:
    """JSON as it is sent."""
    text = json.dumps(value, default=asdict, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="replace").decode()


def tokens_in(text: str) -> int:
    return -(-len(text.encode()) // _BYTES_PER_TOKEN)


def gather(
    runs: Sequence[Run], others: Sequence[Run], earlier: Sequence[Earlier], tokens: int
) -> Evidence:
    """Of one version's runs, with those of other versions and the revisions so far."""
    runs = usable(runs)
    passes = [run for run in runs if run.status == "passed"]
    solid = {run.case.id: run for run in passes}
    causes = group(runs)
    current = {run.id for run in runs}
    gone = [c for c in group([*runs, *usable(others)]) if c.runs[0].id not in current]
    room = _Room(tokens * _BYTES_PER_TOKEN - _FRAME)
    # Each list may take a share of what those before it left, so the order is their priority.
    headlines = room.take("causes", causes, _headline, 0.5)
    other_causes = room.take("other_causes", gone, _headline, 0.25)
    revisions = room.take("earlier", _telling_first(earlier), lambda entry: entry, 0.3)
    tools = room.take("tools", tool_use(runs), lambda use: use, 0.15)
    passing_cases = room.take("passing_cases", list(solid), excerpt, 0.05)
    dearest = sorted(solid.values(), key=lambda run: -(run.usage.total if run.usage else 0))
    shown = room.take("passes", dearest, example, 0.3 if causes else 1, most=_MOST_PASSES)
    return Evidence(
        passed=len(passes),
        failed=len(runs) - len(passes),
        causes=headlines,
        failures=room.take("failures", in_turn(c.runs for c in causes), example, 1),
        passing_cases=passing_cases,
        passes=shown,
        per_run=per_run(runs),
        tools=tools,
        earlier=[entry for entry in reversed(earlier) if any(entry is r for r in revisions)],
        other_causes=other_causes,
        left_out=room.left_out,
    )


class _Room:
    def __init__(self, size: int) -> None:
        self._left = size
        self.left_out: dict[str, int] = {}

    def take(
        self,
        name: str,
        items: Sequence[Item],
        show: Callable[[Item], Shown],
        share: float,
        most: int | None = None,
    ) -> list[Shown]:
        floor = self._left * (1 - share)
        taken: list[Shown] = []
        for tried, item in enumerate(items):
            if len(taken) == most or tried - len(taken) == _MISFITS:
                break
            shown = show(item)
            if (left := self._left - len(as_text(shown).encode()) - 1) >= floor:
                self._left = left
                taken.append(shown)
        if len(taken) < len(items):
            self.left_out[name] = len(items) - len(taken)
        return taken


def _headline(cause: Cause) -> Headline:
    cases = list(dict.fromkeys(run.case.id for run in cause.runs))[:_CASES_PER_CAUSE]
    check, rule, reason = map(excerpt, (cause.check, cause.rule, cause.reason))
    return Headline(check, rule, reason, len(cause.runs), [excerpt(case) for case in cases])


def _telling_first(earlier: Sequence[Earlier]) -> list[Earlier]:
    """The newest three, then those that did harm, then the others that changed something."""
    newest = list(reversed(earlier))

    def rank(entry: Earlier) -> tuple[bool, bool]:
        harmed = entry.effect is not None and entry.effect.worse > entry.effect.better
        return not harmed, entry.status == "refused" or not entry.changes

    return [*newest[:3], *sorted(newest[3:], key=rank)]
