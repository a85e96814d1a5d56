"""Runs (column, case) jobs: fresh each time, within a budget, and never paid for twice."""

import re
import sys
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

from ratchet._errors import RatchetError
from ratchet._results.records import Case, Column, Results, Run
from ratchet._results.rows import NO_CHECKS, Row, read_run
from ratchet._runner.budget import Budget, Spent, StoppedError
from ratchet._runner.journal import Journal, open_journal
from ratchet._runner.process import HERE, Inbox, Place, Process
from ratchet._runner.sources import snapshot
from ratchet._runner.suite import Lane, Suite

Job: TypeAlias = tuple[Column, Case]

TRIES = 3
_RETRY_SAMPLES = 1_000_000  # Keeps a retry's sample number apart from those of first tries.
_REFUSALS = (401, 403, 404, 429)  # promptfoo and the SDKs have retried a 429 by the time we see it.
_OUTAGE = re.compile(r"cannot be reached|ECONNREFUSED|ENOTFOUND|fetch failed|[Rr]ate.?limit")
_KEPT = ("success", "failureReason", "error", "gradingResult", "latencyMs")
_KEPT_OF_RESPONSE = ("output", "tokenUsage", "cost", "cached")  # Its metadata can hold headers.


@dataclass(slots=True)
class _Task:
    place: int
    column: Column
    case: Case
    key: str
    sample: int
    tries_left: int = TRIES


@contextmanager
def open_runner(
    config: Path,
    name: str,
    budget: Budget = Budget(),  # noqa: B008
    *,
    model: str | None = None,
    place: Place = HERE,
    workers: int | None = None,
    fresh: bool = False,
    outputs: Sequence[Path] = (),
    on_run: Callable[[Spent], None] = lambda _: None,
) -> Iterator["Runner"]:
    """Open a config. Commands with one `name`, such as "gate r1 r2", resume each other's runs.

    `outputs` are files that the command writes, whose changes do not outdate its runs.
    """
    with ExitStack() as journal_open:
        with ExitStack() as cleanup:
            runner = Runner(cleanup, budget, model, workers, on_run)
            runner.suite = runner.add_suite(config, place=place)
            sources = snapshot(runner.suite.origin, place.with_model(model).variables, outputs)
            journal = open_journal(runner.suite.folder, f"{name} {config.name}", sources, fresh)
            runner.journal = journal_open.enter_context(journal)
            yield runner
        runner.journal.drop_if_saved()  # Last of all, so that a kill before it costs nothing.


class Runner:
    """Made by `open_runner`."""

    suite: Suite
    journal: Journal

    def __init__(
        self,
        cleanup: ExitStack,
        budget: Budget,
        model: str | None,
        workers: int | None,
        on_run: Callable[[Spent], None],
    ) -> None:
        self.budget = budget
        self.spent = Spent()
        self.stopped = False
        """Whether the latest round was left unfinished."""
        self._cleanup = cleanup
        self._model = model
        self._workers = workers
        self._on_run = on_run
        self._inbox = Inbox()
        self._lanes: dict[Column, tuple[Suite, Lane]] = {}
        self._asked: Counter[str] = Counter()
        self._numbers = count()
        self._in_flight: dict[int, _Task] = {}
        self._record: list[tuple[Run, Row]] = []

    @property
    def columns(self) -> list[Column]:
        return list(self.suite.lanes)

    def cases(self, column: Column) -> list[Case]:
        return list(self._lanes[column][1].steps)

    def variant(self, column: Column, label: str, text: str) -> Column:
        """A column like this one, with other prompt text. No file is touched."""
        suite, lane = self._lanes[column]
        other = replace(column, prompt=label, text=text)
        self._lanes[other] = suite, lane.with_text(text)
        return other

    def add_suite(self, config: Path, mark: str = "", place: Place = HERE) -> Suite:
        """Open a config in a process of its own. `mark` ends the labels of its columns."""
        config = config.parent.resolve() / config.name
        process = Process(config, place.with_model(self._model), self._workers)
        self._cleanup.push(lambda kind, *_: process.close(patient=kind is not KeyboardInterrupt))
        suite = Suite(config, process, process.open(self._inbox))
        suite.lanes = {replace(c, prompt=c.prompt + mark): lane for c, lane in suite.lanes.items()}
        self._lanes |= {column: (suite, lane) for column, lane in suite.lanes.items()}
        return suite

    def run(self, jobs: Sequence[Job], until: Callable[[Run], bool] = lambda _: False) -> list[Run]:
        """One new run for each job, in the jobs' order. It is invalid only if its retries were.

        Once `until` is true of a run no more are started, and the list is shorter.
        Raises StoppedError when the budget is spent, the model is unavailable or Ctrl-C is pressed.
        """
        waiting = deque(self._task(place, *job) for place, job in enumerate(jobs))
        done: dict[int, Run] = {}
        stop: RatchetError | None = None
        enough, self.stopped = False, True
        while self._in_flight or (waiting and not stop and not enough):
            room = len(self._in_flight) < self.suite.concurrency
            if waiting and room and not stop and not enough:
                task = waiting.popleft()
                if (run := self._replay(task)) is None:
                    stop = self._start(task)
                    continue
            else:
                try:
                    task, run, refused = self._finish_one()
                except KeyboardInterrupt:
                    if stop:
                        raise
                    print("\nSaving the runs in flight. Ctrl-C again drops them.", file=sys.stderr)
                    stop = StoppedError("Interrupted.")
                    continue
                stop = refused or stop
                if run.status == "invalid" and run.error != NO_CHECKS and task.tries_left:
                    waiting.appendleft(task)
                    continue
            done[task.place] = run
            enough = enough or until(run)
        if stop and not enough:
            raise stop
        self.stopped = False
        return [done[place] for place in sorted(done)]

    def results(self) -> Results:
        """Every run so far, the invalid ones too."""
        runs: dict[Column, list[Run]] = {}
        for run, _ in self._record:
            runs.setdefault(run.column, []).append(run)
        return Results(runs)

    def finish(self) -> Path:
        """Save the runs as promptfoo results. Once the block ends, the command starts afresh."""
        columns = {column: index for index, column in enumerate(self.results().runs)}
        prompts = [{"label": c.prompt, "provider": c.provider, "raw": c.text} for c in columns]
        rows = [{**row, "promptIdx": columns[run.column]} for run, row in self._record]
        origin = self.suite.origin
        config = {"basePath": origin.folder, "prompts": origin.prompt_files}
        results = {"version": 3, "prompts": prompts, "results": rows}
        digest = self.suite.digest(sorted(run.id for run, _ in self._record))
        return self.journal.save({"results": results, "config": config}, digest)

    def _task(self, place: int, column: Column, case: Case) -> _Task:
        suite, lane = self._lanes[column]
        job = suite.digest([column.prompt, column.text, lane.settings, suite.tests[case]])
        sample = self._asked[job]
        self._asked[job] += 1
        return _Task(place, column, case, f"{job}/{sample}", sample)

    def _replay(self, task: _Task) -> Run | None:
        """The valid run that an earlier try of the command made for this task."""
        if task.tries_left == TRIES:
            for row in self.journal.earlier(task.key):
                self.spent.resumed += 1
                if (run := self._count(task, row)).status != "invalid":
                    return run
        return None

    def _start(self, task: _Task) -> StoppedError | None:
        if refusal := self.spent.refusal(self.budget, len(self._in_flight)):
            return refusal
        lane = self._lanes[task.column][1]
        number = next(self._numbers)
        self._in_flight[number] = task
        task.tries_left -= 1
        lane.process.send(
            job=number, step=lane.steps[task.case], sample=task.sample, text=lane.text
        )
        return None

    def _finish_one(self) -> tuple[_Task, Run, StoppedError | None]:
        if isinstance(message := self._inbox.get(), RatchetError):
            raise StoppedError(str(message))
        task = self._in_flight.pop(message["job"])
        given = message["row"]
        response = given.get("response") or {}
        row: dict[str, Any] = {"id": str(uuid.uuid4())} | {name: given.get(name) for name in _KEPT}
        row["response"] = {name: response.get(name) for name in _KEPT_OF_RESPONSE}
        self.journal.add(task.key, row)
        run = self._count(task, row)
        status = ((response.get("metadata") or {}).get("http") or {}).get("status")
        if run.error and (
            status in _REFUSALS or (not task.tries_left and _OUTAGE.search(run.error))
        ):
            cause = run.error.partition(" Then resume with")[0]
            return task, run, StoppedError(f"The model is unavailable: {cause}")
        return task, run, None

    def _count(self, task: _Task, row: Row) -> Run:
        run = read_run(row, task.column, task.case)
        test = self._lanes[task.column][0].tests[task.case]
        self._record.append((run, {**row, "testCase": test}))
        task.sample += _RETRY_SAMPLES
        self.spent.add(run)
        self._on_run(self.spent)
        return run
