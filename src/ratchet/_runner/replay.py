"""Grades given responses with a config's checks. No provider is called."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ratchet._errors import RatchetError
from ratchet._models.standin import STANDIN
from ratchet._results.records import Case, Column
from ratchet._results.rows import Row
from ratchet._runner.process import HERE, Inbox, Process
from ratchet._runner.suite import Suite


@dataclass(frozen=True, slots=True)
class Replay:
    column: Column
    case: Case
    response: Row
    """As a provider would return it."""
    saved: bool = False
    """Whether it comes from a results file, and so has been through the config's transforms."""
    text: str | None = None
    """The prompt that it answered, where that is not the column's."""


class Replayer:
    def __init__(self, suite: Suite, inbox: Inbox) -> None:
        self.suite = suite
        self._inbox = inbox

    def grade(self, replays: Sequence[Replay]) -> list[Row]:
        """The rows that promptfoo would save, in order."""
        rows: dict[int, Row] = {}
        sent = 0
        while len(rows) < len(replays):
            if sent < len(replays) and sent - len(rows) < self.suite.concurrency:
                self._send(sent, replays[sent])
                sent += 1
            elif isinstance(message := self._inbox.get(), RatchetError):
                raise message
            else:
                rows[message["job"]] = message["row"]
        return [rows[job] for job in range(len(replays))]

    def _send(self, job: int, replay: Replay) -> None:
        lane = self.suite.lanes[replay.column]
        lane.process.send(
            job=job,
            step=lane.steps[replay.case],
            sample=0,
            text=None if lane.computed else replay.text,
            given={"response": replay.response, "saved": replay.saved},
        )


@contextmanager
def open_replayer(config: Path) -> Iterator[Replayer]:
    config = config.parent.resolve() / config.name
    inbox = Inbox()
    process = Process(config, HERE.with_model(STANDIN))  # It needs no key.
    try:
        yield Replayer(Suite(config, process, process.open(inbox)), inbox)
    finally:
        process.close(patient=False)
