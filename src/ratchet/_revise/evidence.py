"""What the reviser is shown, packed into a budget of tokens."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import TypeVar

from ratchet._agent.steps import ModelStep
from ratchet._results.records import Run
from ratchet._revise.causes import Cause, group, in_turn, usable
from ratchet._revise.earlier import Earlier
from ratchet._revise.excerpts import RunExcerpt, excerpt, run_excerpt
from ratchet._revise.spending import PerRun, ToolUse, per_run, tool_use

BYTES_PER_TOKEN = 3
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
class CauseSummary:
    check: str
    rule: str
    reason: str
    runs: int
    cases: Sequence[str]


@dataclass(frozen=True, slots=True)
class Evidence:
    passed: int
    failed: int
    causes: Sequence[CauseSummary]
    failures: Sequence[RunExcerpt]
    passing_cases: Sequence[str]
    passes: Sequence[RunExcerpt]
    per_run: PerRun
    tools: Sequence[ToolUse]
    earlier: Sequence[Earlier]
    """The newest first."""
    other_causes: Sequence[CauseSummary]
    """Seen under other versions alone."""
    left_out: dict[str, int]
    """How many more items each list would have had."""


@dataclass(frozen=True, slots=True)
class Findings:
    """What a reviser learnt by querying the runs."""

    text: str
    calls: Sequence[ModelStep]


def as_text(value: object) -> str:
    """JSON as it is sent."""
    text = json.dumps(value, default=asdict, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="replace").decode()


def tokens_in(text: str) -> int:
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def gather(
    runs: Sequence[Run], others: Sequence[Run], earlier: Sequence[Earlier], tokens: int
) -> Evidence:
    """Of one version's runs, with those of other versions and the revisions so far."""
    runs = usable(runs)
    passes = [run for run in runs if run.status == "passed"]
    passing = {run.case.id: run for run in passes}
    causes = group(runs)
    current = {run.id for run in runs}
    gone = [c for c in group([*runs, *usable(others)]) if c.runs[0].id not in current]
    packer = _Packer(tokens * BYTES_PER_TOKEN - _FRAME)
    # Each list may take a share of what those before it left, so the order is their priority.
    summaries = packer.take("causes", causes, _summary, 0.5)
    other_causes = packer.take("other_causes", gone, _summary, 0.25)
    revisions = packer.take("earlier", _telling_first(earlier), lambda entry: entry, 0.3)
    tools = packer.take("tools", tool_use(runs), lambda use: use, 0.15)
    passing_cases = packer.take("passing_cases", list(passing), excerpt, 0.05)
    costliest = sorted(passing.values(), key=lambda run: -(run.usage.total if run.usage else 0))
    shown = packer.take("passes", costliest, run_excerpt, 0.3 if causes else 1, most=_MOST_PASSES)
    return Evidence(
        passed=len(passes),
        failed=len(runs) - len(passes),
        causes=summaries,
        failures=packer.take("failures", in_turn(c.runs for c in causes), run_excerpt, 1),
        passing_cases=passing_cases,
        passes=shown,
        per_run=per_run(runs),
        tools=tools,
        earlier=[entry for entry in reversed(earlier) if any(entry is r for r in revisions)],
        other_causes=other_causes,
        left_out=packer.left_out,
    )


class _Packer:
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


def _summary(cause: Cause) -> CauseSummary:
    cases = list(dict.fromkeys(run.case.id for run in cause.runs))[:_CASES_PER_CAUSE]
    check, rule, reason = map(excerpt, (cause.check, cause.rule, cause.reason))
    return CauseSummary(check, rule, reason, len(cause.runs), [excerpt(case) for case in cases])


def _telling_first(earlier: Sequence[Earlier]) -> list[Earlier]:
    """The newest three, then those that did harm, then the others that changed something."""
    newest = list(reversed(earlier))

    def rank(entry: Earlier) -> tuple[bool, bool]:
        harmed = entry.effect is not None and entry.effect.worse > entry.effect.better
        return not harmed, entry.status == "refused" or not entry.changes

    return [*newest[:3], *sorted(newest[3:], key=rank)]
