"""Gives runs of a version on cases: fresh ones, within a budget, and never paid for twice."""

import json
import re
import uuid
from collections import Counter, deque
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from ratchet._agent.steps import RECORDED
from ratchet._errors import InputError, RatchetError
from ratchet._files import create
from ratchet._results.errors import NO_CHECKS, http_status
from ratchet._results.identity import CaseIndex
from ratchet._results.records import Case, Column, Results, Row, Run
from ratchet._results.rows import read_run, was_redacted
from ratchet._runner import upgrade
from ratchet._runner.budget import Budget, Spent, StoppedError
from ratchet._runner.ledger import Entry, Keys, Ledger
from ratchet._runner.pace import Pace
from ratchet._runner.process import Workspace
from ratchet._runner.progress import Progress
from ratchet._runner.servers import WORKING_TREE, Servers
from ratchet._runner.settings import ProjectSettings
from ratchet._runner.sources import Snapshot, Sources
from ratchet._runner.store import Job, Store, open_store
from ratchet._runner.suite import Suite, Target
from ratchet._runner.trees import Version
from ratchet._runner.writes import Writes
from ratchet._terminal import say

Wanted: TypeAlias = tuple[Column, Case]

TRIES = 3
_RETRY_SAMPLES = 1_000_000  # Keeps a retry's sample number apart from those of first tries.
_REFUSALS = (401, 402, 403, 404, 429)
_OUTAGE = re.compile(r"cannot be reached|ECONNREFUSED|ENOTFOUND|fetch failed|[Rr]ate.?limit")
_KEPT = ("success", "failureReason", "error", "gradingResult", "judgeCost", "latencyMs")
_KEPT_OF_RESPONSE = ("output", "tokenUsage", "cost", "cached")


@dataclass(frozen=True, slots=True)
class RunSettings:
    budget: Budget = field(default_factory=Budget)
    workspace: Workspace = field(default_factory=Workspace)
    workers: int | None = None
    outputs: Sequence[Path] = ()
    """Files that the command writes, whose changes do not outdate its runs."""
    flags: ProjectSettings = field(default_factory=ProjectSettings)
    """They override the project's settings."""


@dataclass(slots=True)
class _Task:
    place: int
    column: Column
    case: Case
    sample: int
    keys: Keys
    stored: deque[Entry]
    """Earlier tries, which are used before anything is paid for."""
    tries_left: int = TRIES
    erred: bool = False


@contextmanager
def open_runner(
    config: Path, job: Job | None = None, settings: RunSettings | None = None
) -> Iterator["Runner"]:
    """Open a config. Without a job, nothing is stored in the project."""
    config, settings = config.parent.resolve() / config.name, settings or RunSettings()
    with ExitStack() as stored:
        servers = Servers(config, settings.workspace, settings.workers, settings.flags)
        interrupted = False
        try:
            suite = servers.suite(WORKING_TREE)
            sources, now = Sources(suite), {}
            if job:
                suite.check_independent()
                job = replace(job, name=f"{job.name} {config.name}")
                now = sources.snapshot(settings.workspace.variables, settings.outputs)
            project = suite.folder if job else Path(stored.enter_context(TemporaryDirectory()))
            store = stored.enter_context(open_store(project, job or Job("")))
            writes = Writes(store, sources) if job else None
            if job:
                upgrade.read_journal(store, job.name, now, job.fresh)
            runner = Runner(servers, suite, store, now, sources, settings.budget, writes)
            try:
                yield runner
            finally:
                if writes and not runner.finished:
                    with suppress(RatchetError):
                        writes.look()
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            servers.close(patient=job is not None and not interrupted)
        if runner.finished:
            runner.end_job()  # Last of all, so that a kill before it costs nothing.


class Runner:
    """Made by `open_runner`."""

    def __init__(
        self,
        servers: Servers,
        suite: Suite,
        store: Store,
        snapshot: Snapshot,
        sources: Sources,
        budget: Budget,
        writes: Writes | None,
    ) -> None:
        self.suite, self.store, self.budget = suite, store, budget
        self.spent = Spent()
        self.stopped = False
        """Whether the latest round was left unfinished."""
        self.finished = False
        self._last_acts: list[Callable[[], None]] = [store.forget]
        self.surroundings = {k: v for k, v in snapshot.items() if k[0] == "$" or ".env" in k}
        """Digests of the settings that no commit holds."""
        self._servers, self._writes = servers, writes
        self._ledger = Ledger(store, *sources.split(snapshot))
        self._targets = dict(suite.targets)
        self._progress, self._pace = Progress(), Pace()
        self._samples: Counter[Wanted] = Counter()
        self._numbers = count()
        self._in_flight: dict[int, _Task] = {}
        self._record: list[tuple[Run, Row]] = []

    @property
    def columns(self) -> list[Column]:
        return list(self.suite.targets)

    def cases(self, column: Column) -> list[Case]:
        return list(self._targets[column].steps)

    def suite_of(self, column: Column) -> Suite:
        return self._targets[column].suite

    def checks(self, column: Column) -> Mapping[Case, Sequence[int]]:
        return self._targets[column].checks

    def add_version(self, version: Version, mark: str) -> Suite:
        """Open the config in a copy of the tree. `mark` ends the labels of its columns."""
        suite = self._servers.suite(version, mark)
        suite.check_independent()
        self._targets |= suite.targets
        return suite

    def with_prompt(self, column: Column, mark: str, text: str) -> Column:
        """A column like this one, with other prompt text. It needs no copy, and no file changes."""
        if self._targets[column].computed:
            raise InputError("This prompt is code, so its text cannot be replaced. Use a file.")
        other = replace(column, prompt=column.prompt + mark, text=text)
        self._targets[other] = replace(self._targets[column], text=text)
        return other

    def with_checks(
        self, column: Column, mark: str, checks: Mapping[Case, Sequence[int]]
    ) -> Column:
        """A column like this one, where some cases are graded by only some of their assertions."""
        other = replace(column, prompt=column.prompt + mark)
        self._targets[other] = replace(self._targets[column], checks=checks)
        return other

    def in_copy(self, column: Column, mark: str, version: Version) -> Column:
        """Its namesake in a patched copy, or else the column in its place."""
        columns = list(self.add_version(version, mark).targets)
        named = [
            c for c in columns if (c.prompt, c.provider) == (column.prompt + mark, column.provider)
        ]
        if not (found := named or columns[self.columns.index(column) :]):
            raise InputError(f"With these changes, the config has nothing like {column.prompt}.")
        return found[0]

    def counterpart(self, column: Column, case: Case) -> Case | None:
        """A case of the working tree, as the column has it."""
        target = self._targets[column]
        index = CaseIndex(target.steps, str(target.suite.folder))
        return index.pair([case], str(self.suite.folder))[case]

    def run(
        self, wanted: Sequence[Wanted], until: Callable[[Run], bool] = lambda _: False
    ) -> list[Run]:
        """One new run of each, in order. It is invalid only if its retries were.

        Once `until` is true of a run no more are started, and the list is shorter.
        Raises StoppedError when the budget is spent, the model is unavailable or Ctrl-C is pressed.
        """
        waiting = deque(self._task(place, *each) for place, each in enumerate(wanted))
        done: dict[int, Run] = {}
        stop: RatchetError | None = None
        enough, self.stopped = False, True
        while self._in_flight or (waiting and not stop and not enough):
            room = len(self._in_flight) < (1 if self._pace.limited else self.suite.concurrency)
            if waiting and room and not stop and not enough:
                task = waiting.popleft()
                if not (task.stored and task.stored[0].graded):
                    try:
                        stop = self._start(task)
                    except KeyboardInterrupt:
                        stop = StoppedError("Interrupted.")
                    continue
                run = self._count(task, task.stored.popleft().row, resumed=True)
            else:
                try:
                    task, run, refused = self._finish_one()
                except KeyboardInterrupt:
                    if stop:
                        raise
                    say("\nSaving the runs in flight. Ctrl-C again drops them.")
                    stop = StoppedError("Interrupted.")
                    continue
                stop = refused or stop
            if run.error not in (None, NO_CHECKS) and task.tries_left:
                waiting.appendleft(task)
            else:
                done[task.place] = run
                enough = enough or until(run)
        if stop and not enough:
            raise stop
        self.stopped = False
        return [done[place] for place in sorted(done)]

    def grade(self, replies: Sequence[tuple[Column, Case, Row]]) -> list[Row]:
        """The rows that promptfoo would save for these responses, which are transformed already."""
        self.suite.check_independent()
        waiting, rows = deque(enumerate(replies)), dict[int, Row]()
        while len(rows) < len(replies):
            if waiting and len(replies) - len(waiting) - len(rows) < self.suite.concurrency:
                if refusal := self.spent.refusal(Budget(None, self.budget.max_cost), 0):
                    raise refusal
                number, (column, case, response) = waiting.popleft()
                self._send(number, self._targets[column], case, 0, response)
            else:
                number, rows[number] = self._receive()
                self.spent.cost += rows[number]["judgeCost"] or 0
        return [{"id": "", **rows[number]} for number in range(len(replies))]

    def once(self, name: str, act: Callable[[], Row]) -> Row:
        """What an earlier try of the job got from this act on the same sources, or act now."""
        found: Row = self.store.once(f"{self._ledger.sources} {name}", act)
        return found

    def results(self) -> Results:
        """Every run so far, the invalid ones too."""
        runs: dict[Column, list[Run]] = {}
        for run, _ in self._record:
            runs.setdefault(run.column, []).append(run)
        return Results(runs)

    def finish(self, kind: str, without: Container[Column] = ()) -> Path:
        """Save the runs as promptfoo results. Once the block ends, the job is over."""
        kept = [(run, row) for run, row in self._record if run.column not in without]
        columns = {c: n for n, c in enumerate(dict.fromkeys(run.column for run, _ in kept))}
        prompts = [{"label": c.prompt, "provider": c.provider, "raw": c.text} for c in columns]
        rows = [{**row, "promptIdx": columns[run.column]} for run, row in kept]
        config = {"basePath": self.suite.origin.folder, "prompts": self.suite.origin.prompt_files}
        results = {"version": 3, "prompts": prompts, "results": rows}
        grades = self.suite.digest(sorted((run.id, run.status) for run, _ in self._record))
        named = self.once(grades, lambda: {"time": f"{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}"})
        path = self.store.path.with_name(f"{kind}-{named['time']}.json")
        with suppress(FileExistsError):
            create(path, json.dumps({"results": results, "config": config}))
        self.finished = True
        return path

    def when_over(self, act: Callable[[], None]) -> None:
        """For what would change the runs that a resumed try asks for."""
        self._last_acts.append(act)

    def end_job(self) -> None:
        for act in self._last_acts:
            act()

    def _task(self, place: int, column: Column, case: Case) -> _Task:
        sample = self._samples[column, case]
        self._samples[column, case] += 1
        keys = self._ledger.keys(column, self._targets[column], case, sample)
        return _Task(place, column, case, sample, keys, deque(self._ledger.find(keys)))

    def _start(self, task: _Task) -> StoppedError | None:
        response = None
        if task.stored:
            response = task.stored[0].row["response"] | {
                "latencyMs": task.stored[0].row["latencyMs"]
            }
        elif refusal := self.spent.refusal(self.budget, len(self._in_flight)):
            return refusal
        else:
            self._pace.wait()
            task.tries_left -= 1
        self._in_flight[number := next(self._numbers)] = task
        self._send(number, self._targets[task.column], task.case, task.sample, response)
        return None

    def _send(
        self, job: int, target: Target, case: Case, sample: int, response: Row | None
    ) -> None:
        request: dict[str, object] = {
            "step": target.steps[case],
            "sample": sample,
            "text": target.text,
        }
        request["checks"] = target.checks.get(case)
        self._servers.send(target.suite.version, job=job, response=response, **request)

    def _receive(self) -> tuple[int, Row]:
        if isinstance(message := self._servers.inbox.get(), RatchetError):
            raise StoppedError(str(message))
        return message["job"], message["row"]

    def _finish_one(self) -> tuple[_Task, Run, StoppedError | None]:
        number, given = self._receive()
        task, response = self._in_flight.pop(number), given.get("response") or {}
        row = {name: given.get(name) for name in _KEPT}
        if task.stored:
            entry = task.stored.popleft()
            self._ledger.add_grade(entry.number, task.keys, row)
            return task, self._count(task, {**entry.row, **row}, resumed=True), None
        metadata = {k: v for k, v in (response.get("metadata") or {}).items() if k != "headers"}
        metadata["http"] = {"status": (status := http_status(given))}  # The rest is headers.
        row |= {"id": str(uuid.uuid4()), "response": {**response, "metadata": metadata}}
        self._ledger.add(task.keys, row, regradable=not self._targets[task.column].suite.traced)
        run = self._count(task, row)
        paid = self.spent.runs - self.spent.resumed
        if self._writes and paid.bit_count() == 1:  # Now and then, as a kill leaves no time for it.
            self._writes.look()
        if self._pace.will_wait(run.error, status):
            task.tries_left += 1
            return task, run, None
        lasting = status in _REFUSALS or (not task.tries_left and _OUTAGE.search(run.error or ""))
        if run.error and lasting:
            cause = run.error.partition(" Then resume with")[0]
            return task, run, StoppedError(f"The model is unavailable: {cause}")
        return task, run, None

    def _count(self, task: _Task, row: Row, resumed: bool = False) -> Run:
        case, places = task.case, self.checks(task.column).get(task.case)
        case = replace(case, assertions=[case.assertions[n] for n in places]) if places else case
        run = read_run(row, task.column, case)
        response = {name: row["response"].get(name) for name in _KEPT_OF_RESPONSE}
        recorded = {
            k: v for k, v in (row["response"].get("metadata") or {}).items() if k == RECORDED
        }
        response["metadata"] = {"http": {"status": http_status(row)}, **recorded}
        response["metadata"] |= {"secretHidden": True} if was_redacted(row) else {}
        run = replace(run, erred=True) if task.erred else run
        task.erred = run.erred
        test = self._targets[task.column].suite.tests[task.case]
        self._record.append((run, {**row, "response": response, "testCase": test}))
        task.sample += _RETRY_SAMPLES
        self.spent.add(run, resumed)
        self._progress(self.spent)
        return run
