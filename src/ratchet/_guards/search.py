"""Looks for guards among simple shapes, with no model."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ratchet._guards import shapes
from ratchet._guards.replay import Recording, Replay, replay
from ratchet._rules.source import RuleError, read_rule

FEWEST_PASSING = 3
"""Cases that passed with a call of the tool. With fewer, nearly any guard on it would fit."""

_READS = re.compile(
    r"(get|list|search|find|read|look|fetch|query|check|view|show|calculate|think|wait)", re.I
)
"""How the name of a tool that changes nothing starts, where a log does not give its role."""


def search(recorded: Sequence[Recording]) -> list[Replay]:
    """Verified guards. Each stops failed runs of several cases that those before it do not."""
    found = [each for tool in _acting(recorded) for each in _verified(tool, recorded)]
    chosen: list[Replay] = []
    while found := [each for each in found if not each.objection]:
        chosen.append(best := max(found, key=lambda each: len(each.cases)))
        stopped = {firing.recording for firing in best.in_failed}
        found = [
            replace(each, in_failed=[f for f in each.in_failed if f.recording not in stopped])
            for each in found
        ]
    return chosen


def _acting(recorded: Sequence[Recording]) -> list[str]:
    """The tools that may change something. Failed runs also read more, but that is no cause."""
    steps = (s for r in recorded if r.run.transcript for s in r.run.transcript.tool_steps)
    roles = {step.name: step.role for step in steps if step.role}
    return [
        tool
        for tool, role in sorted(roles.items())
        if shapes.NAME.fullmatch(tool)
        and (role == "write" or (role == "tool" and not _READS.match(tool)))
    ]


def _verified(tool: str, recorded: Sequence[Recording]) -> Iterator[Replay]:
    places = {r: [at for at in r.calls if r.steps[at]["name"] == tool] for r in recorded}
    using = [recording for recording in recorded if places[recording]]
    passing = [recording for recording in using if recording.passed]
    if len({r.run.case.id for r in passing}) < FEWEST_PASSING or passing == using:
        return
    examples = [
        shapes.Example(r.steps[at]["arguments"], r.steps[:at]) for r in passing for at in places[r]
    ]
    guards = []
    for source in shapes.sources(tool, examples):
        with suppress(RuleError):
            guards.append(read_rule(source, "search"))
    # Most of them stop nothing, and that shows in the failed runs alone.
    failed = [recording for recording in using if not recording.passed]
    useful = [each for each in replay(guards, failed) if not each.objection]
    for each, harm in zip(useful, replay([each.guard for each in useful], passing), strict=True):
        # A shape has no reason behind it, so a call that did no harm is no evidence for it.
        yield replace(harm, in_failed=[firing for firing in each.in_failed if firing.succeeded])
