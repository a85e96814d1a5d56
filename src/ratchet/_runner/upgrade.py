"""Reads the journals of format 1 into the store, once, and removes them."""

import json
import shutil
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from ratchet._errors import InputError, check_format
from ratchet._files import MEGABYTE, digest, read_text
from ratchet._runner.sources import Snapshot, changes
from ratchet._runner.store import Store
from ratchet._runner.stored_model import read_reply
from ratchet._runner.writes import written_by_runs

OLD_RUNS = "old runs"
"""Their keys held labels, so each gets its new key when the job comes to it."""
OLD_EDITS = "old edits"
"""A reviser's replies. They were filed by their order, and serve the next requests for edits."""


def read_journal(store: Store, name: str, now: Snapshot, fresh: bool) -> None:
    """That of a stopped gate or loop. One that is out of date stays where it is."""
    path = store.path.with_name(f"{name.partition(' ')[0]}-{digest(name)[:12]}.jsonl")
    if not path.exists():
        return
    if fresh:
        path.rename(path.with_suffix(".unused.jsonl"))
        return
    header, *entries = map(_entry, path.read_bytes().split(b"\n"))
    if "format" not in header:
        raise InputError(f"{path} is damaged. Use --fresh to start again without it.")
    check_format(path, header["format"], 1)
    if any(changes(header["sources"], now, written_by_runs(store))):
        return
    with store.together():
        if not store.notes(OLD_RUNS):  # A kill may have come before the file was removed.
            store.add(OLD_RUNS, True)
            for entry in filter(None, entries):
                store.add(OLD_EDITS if " reply " in entry["key"] else entry["key"], entry["row"])
    path.unlink()


def read_calls(store: Store, model: str, folder: Path) -> None:
    """Those of a learning session, each in a file that is named after its request."""
    with store.together():
        for path in folder.glob("*.json"):
            try:
                saved = json.loads(read_text(path, 100 * MEGABYTE))
                check_format(path, saved["format"], 1)
                read_reply(saved["reply"])
            except (LookupError, RecursionError, TypeError, ValueError):
                raise InputError(
                    f"{path} is damaged. Delete it, and that call is made again."
                ) from None
            store.add(f"{model} {path.stem}", saved["reply"])
    shutil.rmtree(folder, ignore_errors=True)


def take(store: Store, key: str, most: int | None = None) -> list[Any]:
    """Remove what was read under the key, and give it."""
    found = store.find(key)[:most]
    for stored in found:
        store.remove(stored.id)
    return [stored.body for stored in found]


def _entry(line: bytes) -> dict[str, Any]:
    """Empty where the line is not as it was written. That run is made again."""
    with suppress(AttributeError, LookupError, RecursionError, TypeError, ValueError):
        entry = json.loads(line)
        if entry.pop("crc") == zlib.crc32(json.dumps(entry).encode()):
            return dict(entry)
    return {}
