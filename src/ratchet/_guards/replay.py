"""Verifies guards by replaying them over recorded runs. No model is called."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from ratchet._agent.rules import as_seen
from ratchet._agent.steps import ToolStep
from ratchet._results.records import Run
from ratchet._revise.excerpts import excerpt
from ratchet._rules import sandbox
from ratchet._rules.source import Rule, RuleError
from ratchet._terminal import plural

FEWEST_CASES = 2
"""With failed runs that a guard must stop. One alone may be an accident of that case."""

_BATCH = 400_000
"""Characters of transcript that the sandbox gets at once."""
_REPLAY = (
    "[[rule({'name': steps[at]['name'], 'arguments': steps[at]['arguments']}, steps[:at]) "
    "for at in calls] for steps, calls in given]"
)


@dataclass(frozen=True, slots=True, eq=False)
class Recording:
    run: Run
    steps: Sequence[dict[str, Any]]
    """As a guard sees them."""
    calls: Sequence[int]
    """The places of its calls. In a passing run, one that ended in an error may be refused."""
    size: int

    @classmethod
    def of(cls, run: Run) -> Self:
        recorded = run.transcript.steps if run.transcript else []
        steps = list(map(as_seen, recorded))
        tools = (at for at, step in enumerate(recorded) if isinstance(step, ToolStep))
        calls = [at for at in tools if not (steps[at]["error"] and run.status == "passed")]
        return cls(run, steps, calls, len(json.dumps(steps, default=str)))

    @property
    def passed(self) -> bool:
        return self.run.status == "passed"


@dataclass(frozen=True, slots=True)
class Firing:
    recording: Recording
    place: int
    reason: str

    @property
    def succeeded(self) -> bool:
        return not self.recording.steps[self.place]["error"]

    def __str__(self) -> str:
        call = self.recording.steps[self.place]
        made = excerpt(f"{call['name']}({json.dumps(call['arguments'], ensure_ascii=False)})", 600)
        case = excerpt(self.recording.run.case.name)
        return f"{made} at step {self.place + 1} of {case}, saying: {excerpt(self.reason)}"


@dataclass(slots=True)
class Replay:
    """What one guard would have done: one firing for each run, on a successful call if any."""

    guard: Rule
    in_failed: list[Firing] = field(default_factory=list)
    in_passing: list[Firing] = field(default_factory=list)
    error: RuleError | None = None

    @property
    def cases(self) -> list[str]:
        """Those with a failed run that it would have stopped."""
        return list(dict.fromkeys(each.recording.run.case.id for each in self.in_failed))

    @property
    def does_harm(self) -> bool:
        """Whether it crashed, or refused a call of a run that passed."""
        return bool(self.error or self.in_passing)

    @property
    def objection(self) -> str | None:
        """Why the guard is refused, if it is."""
        if self.error:
            return str(self.error)
        if self.in_passing:
            return f"It refuses a call of a run that passed: {self.in_passing[0]}"
        if len(self.cases) < FEWEST_CASES:
            stopped = plural(len(self.cases), "case")
            return f"It stops a call in the failed runs of {stopped}, and needs {FEWEST_CASES}."
        if not any(firing.succeeded for firing in self.in_failed):
            return "It stops only calls that the tool refused anyway."
        return None


def recordings(runs: Sequence[Run]) -> list[Recording]:
    """Of the valid runs that have a call to judge."""
    found = (Recording.of(run) for run in runs if run.status != "invalid")
    return [each for each in found if each.calls]


def replay(
    guards: Sequence[Rule], recorded: Sequence[Recording], whole: bool = False
) -> list[Replay]:
    """A guard runs no further than its first counter-example, unless the `whole` is wanted."""
    replays = [Replay(guard) for guard in guards]
    for batch in _batches(sorted(recorded, key=lambda each: not each.passed)):
        live = [each for each in replays if not each.error and (whole or not each.in_passing)]
        given = [(each.steps, each.calls) for each in batch]
        found = sandbox.evaluate([each.guard for each in live], _REPLAY, given)
        for each, answers in zip(live, found, strict=True):
            if isinstance(answers, RuleError):
                each.error = answers
                continue
            for recording, reasons in zip(batch, answers, strict=True):
                fired = zip(recording.calls, reasons, strict=True)
                firings = [Firing(recording, at, str(why)) for at, why in fired if why is not None]
                firings.sort(key=lambda firing: not firing.succeeded)
                (each.in_passing if recording.passed else each.in_failed).extend(firings[:1])
    return replays


def _batches(recorded: Sequence[Recording]) -> Iterator[list[Recording]]:
    batch: list[Recording] = []
    size = 0
    for recording in recorded:
        if batch and size + recording.size > _BATCH:
            yield batch
            batch, size = [], 0
        batch.append(recording)
        size += recording.size
    if batch:
        yield batch
