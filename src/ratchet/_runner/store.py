"""Keeps every paid reply as it arrives, by what it answers, so that nothing is paid for twice.

A *job* is one command, from its first try until its report is out. Its replies stay here that long.
A reply has its grades beside it, so a changed check needs only a new grade.
"""

import json
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ratchet._errors import InputError, RatchetError, check_format
from ratchet._files import MEGABYTE, create, digest
from ratchet._secrets import redact

FORMAT = 2
"""Format 1 was a journal for each command. `upgrade.py` reads those."""
FOLDER = Path("results", "runs")
LARGEST = 1_000 * MEGABYTE
"""Past this, the jobs that have waited longest are forgotten."""
LENT_SECONDS = 3_600
"""For so long another job may take over a reply. A model can change without a sign."""
REMEMBERED_SECONDS = 24 * 3_600
"""For so long the results of a base may clear a later push."""

_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS replies (
    id INTEGER PRIMARY KEY, job TEXT, pool TEXT, key TEXT, time REAL, body TEXT, crc INTEGER);
CREATE INDEX IF NOT EXISTS by_key ON replies (key);
CREATE TABLE IF NOT EXISTS grades (
    reply INTEGER REFERENCES replies ON DELETE CASCADE, key TEXT, body TEXT, crc INTEGER,
    PRIMARY KEY (reply, key));
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True, slots=True)
class Job:
    name: str
    """The command, as far as it decides what is run. Two of one name never run at once."""
    pool: str | None = None
    """Jobs of one pool may take over the replies of one another's stopped tries."""
    fresh: bool = False
    """Whether to use nothing that was stored before now."""


@dataclass(frozen=True, slots=True)
class Stored:
    id: int
    body: Any


@contextmanager
def open_store(project: Path, job: Job) -> Iterator["Store"]:
    path = project / FOLDER / "store.sqlite"
    with suppress(FileExistsError):
        create(path.with_name(".gitignore"), "*\n")
    with ExitStack() as held:
        with _explained(path):
            try:  # It waits a moment, as another job may be looking whether this one runs.
                held.enter_context(_lock(path, digest(job.name)).acquire(timeout=0.5))
            except Timeout:
                raise RatchetError("The same command is running here. Wait for it.") from None
            database = held.enter_context(closing(sqlite3.connect(path, 60, isolation_level=None)))
            with FileLock(path.with_suffix(".lock")):  # SQLite does not wait to change its mode.
                found = database.execute("PRAGMA user_version").fetchone()[0]
                check_format(path, found or FORMAT, FORMAT)
                database.executescript("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;")
                database.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;")
                database.executescript(_TABLES)
        yield Store(path, database, job)


class Store:
    """As one job sees it. Made by `open_store`."""

    def __init__(self, path: Path, database: sqlite3.Connection, job: Job) -> None:
        self.path = path
        self._database = database
        self._job, self._pool = digest(job.name), job.pool
        if job.fresh:
            self.forget()
            self.add("fresh", time.time())
        self._since = max([time.time() - LENT_SECONDS, *self.notes("fresh")])
        self._trim()

    def add(self, key: str, body: Any, lendable: bool = False) -> Stored:
        """Gives the body back as a later try will find it."""
        text, crc = _sealed(body)
        row = self._job, self._pool if lendable else None, key, time.time(), text, crc
        [[number]] = self._do(
            "INSERT INTO replies VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id", *row
        )
        return Stored(number, json.loads(text))

    def find(self, key: str) -> list[Stored]:
        """This job's replies, or else those of a stopped one, which become this job's."""
        if not (own := self._own(key)) and self._pool:
            query = "SELECT job FROM replies WHERE key = ? AND pool = ? AND time > ?"
            for [job] in self._do(query, key, self._pool, self._since):
                with suppress(Timeout), _lock(self.path, job).acquire(timeout=0):
                    self._do(
                        "UPDATE replies SET job = ? WHERE key = ? AND job = ?", self._job, key, job
                    )
                    return self._own(key)
        return own

    def notes(self, key: str) -> list[Any]:
        return [stored.body for stored in self._own(key)]

    def once(self, key: str, act: Callable[[], Any]) -> Any:
        """What an earlier try of the job got from this act, or else act now."""
        return (self._own(key) or [self.add(key, act())])[0].body

    def remember(self, key: str, body: Any) -> None:
        """For any later job, in place of what was under the key. It is as old as the first was."""
        query = "SELECT min(time) FROM replies WHERE job = '' AND key = ? AND time > ?"
        expired = time.time() - REMEMBERED_SECONDS
        with self.together():
            first = self._do(query, key, expired)[0][0] or time.time()
            self._do("DELETE FROM replies WHERE job = '' AND (key = ? OR time < ?)", key, expired)
            self._do(
                "INSERT INTO replies VALUES (NULL, '', NULL, ?, ?, ?, ?)",
                key,
                first,
                *_sealed(body),
            )

    def recall(self, key: str) -> Any:
        query = "SELECT id, body, crc FROM replies WHERE job = '' AND key = ? AND time > ?"
        found = _whole(self._do(query, key, time.time() - REMEMBERED_SECONDS))
        return found[0].body if found else None

    def add_grade(self, reply: int, key: str, body: Any) -> None:
        self._do("REPLACE INTO grades VALUES (?, ?, ?, ?)", reply, key, *_sealed(body))

    def grade(self, reply: int, key: str) -> Any:
        rows = self._do(
            "SELECT reply, body, crc FROM grades WHERE reply = ? AND key = ?", reply, key
        )
        return next((stored.body for stored in _whole(rows)), None)

    def remove(self, reply: int) -> None:
        self._do("DELETE FROM replies WHERE id = ?", reply)

    def forget(self) -> None:
        """A run that one verdict has used is lent to no other, which needs a sample of its own."""
        self._do("DELETE FROM replies WHERE job = ?", self._job)

    @contextmanager
    def together(self) -> Iterator[None]:
        """All that is added within is kept, or none of it."""
        self._do("BEGIN IMMEDIATE")
        with _explained(self.path), self._database:
            yield

    def _own(self, key: str) -> list[Stored]:
        query = "SELECT id, body, crc FROM replies WHERE key = ? AND job = ? ORDER BY id"
        return _whole(self._do(query, key, self._job))

    def _trim(self) -> None:
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        if self._do(size)[0][0] > LARGEST:
            for [job] in self._do("SELECT job FROM replies GROUP BY job ORDER BY max(time)"):
                if job != self._job and self._do(size)[0][0] > LARGEST:
                    with suppress(Timeout), _lock(self.path, job).acquire(timeout=0):
                        self._do("DELETE FROM replies WHERE job = ?", job)

    def _do(self, statement: str, *values: object) -> list[Any]:
        with _explained(self.path):
            return self._database.execute(statement, values).fetchall()


def _lock(store: Path, job: str) -> FileLock:
    return FileLock(store.with_name(f"{job}.lock"))


def _sealed(body: Any) -> tuple[str, int]:
    text = json.dumps(redact(body))
    return text, zlib.crc32(text.encode())


def _whole(rows: list[Any]) -> list[Stored]:
    """SQLite does not notice a changed byte. A reply that has one is paid for again."""
    sound = (row for row in rows if zlib.crc32(str(row[1]).encode()) == row[2])
    return [Stored(number, json.loads(text)) for number, text, _ in sound]


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, UnicodeError) as error:
        if isinstance(error, Timeout):
            raise
        if isinstance(error, OSError) or getattr(error, "sqlite_errorname", "").startswith(
            _UNWRITABLE
        ):
            raise RatchetError(
                f"Cannot write {path}: {getattr(error, 'strerror', error)}."
            ) from error
        raise InputError(f"{path} is damaged. Move it away to start again without it.") from error


_UNWRITABLE = tuple(f"SQLITE_{name}" for name in ("FULL", "IOERR", "READONLY", "CANTOPEN", "BUSY"))
