"""Keeps each run as it ends, so that a command that was stopped does not pay for it again."""

import hashlib
import json
import re
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ratchet._errors import InputError, RatchetError, check_format
from ratchet._files import claimed, create
from ratchet._results.rows import Row
from ratchet._runner.sources import first_change
from ratchet._terminal import inert

FORMAT = 1


@contextmanager
def open_journal(
    project: Path, name: str, sources: Mapping[str, str], fresh: bool
) -> Iterator["Journal"]:
    """The journal of the command with this name, which no other process may have open."""
    kind = re.sub(r"\W.*", "", name, flags=re.DOTALL)
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]
    path = project / "results" / "runs" / f"{kind}-{digest}.jsonl"
    with claimed(path.with_suffix(".lock"), path.parent):
        yield Journal(path, sources, fresh)


class Journal:
    """JSON Lines: a header with the sources that the runs depend on, then a line for each run."""

    def __init__(self, path: Path, sources: Mapping[str, str], fresh: bool) -> None:
        self.path = path
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._saved = False
        with self._writing():
            if path.exists() and (fresh or not self._resume(sources)):
                path.rename(self._stamped(".jsonl"))
            if not path.exists():
                create(path, _line({"format": FORMAT, "sources": sources}) + "\n")

    def earlier(self, key: str) -> list[Row]:
        """The tries that were made at a job before this command started."""
        return self._rows.get(key, [])

    def add(self, key: str, row: Row) -> None:
        # The line break comes first, so that a line that was cut short spoils no other.
        with self._writing(), self.path.open("a") as file:
            file.write("\n" + _line({"key": key, "row": row}))

    def once(self, key: str, act: Callable[[], Row]) -> Row:
        """What an earlier try of the command got from this act, or else act now."""
        if not self._rows[key]:
            self.add(key, row := act())
            self._rows[key].append(row)
        return self._rows[key][0]

    def save(self, results: Mapping[str, Any], digest: str) -> Path:
        """Write the results file that takes the journal's place, once for each `digest`."""
        named = self.once(f"results {digest}", lambda: {"name": self._stamped(".json").name})
        path = self.path.with_name(named["name"])
        with suppress(FileExistsError):
            create(path, json.dumps(results))
        self._saved = True
        return path

    def drop_if_saved(self) -> None:
        if self._saved:
            self.path.unlink(missing_ok=True)

    def _resume(self, sources: Mapping[str, str]) -> bool:
        first, _, rest = self.path.read_bytes().partition(b"\n")
        if (header := _entry(first)) is None or "format" not in header:
            raise InputError(f"{self.path} is damaged. Use --fresh to start again without it.")
        check_format(self.path, header["format"], FORMAT)
        runs = [entry for entry in map(_entry, rest.split(b"\n")) if entry and "key" in entry]
        if changed := first_change(header["sources"], sources):
            if runs:
                print(inert(f"Starting afresh, because {changed} has changed."), file=sys.stderr)
            return False
        for run in runs:
            self._rows[run["key"]].append(run["row"])
        return True

    def _stamped(self, suffix: str) -> Path:
        kind = self.path.stem.rpartition("-")[0]
        return self.path.with_name(f"{kind}-{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}{suffix}")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RatchetError(f"Cannot write {self.path}: {error.strerror}.") from error


def _line(entry: Row) -> str:
    return json.dumps({**entry, "crc": zlib.crc32(json.dumps(entry).encode())})


def _entry(line: bytes) -> Row | None:
    """None where the line is not as it was written. That run is made again."""
    with suppress(ValueError, RecursionError):
        if isinstance(entry := json.loads(line), dict):
            entry.pop("crc", None)
            return entry if _line(entry).encode() == line else None
    return None
