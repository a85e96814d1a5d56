"""Saves each reply as it arrives. The loop is deterministic, so to resume is to replay them."""

import json
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from ratchet._errors import InputError, check_format
from ratchet._files import MEGABYTE, create, read_text
from ratchet._models.interface import Model, Reply, Request
from ratchet._revise.history import fingerprint
from ratchet._secrets import redact

FORMAT = 1


@dataclass(frozen=True, slots=True)
class _Entry:
    format: int
    reply: Reply


_ENTRY = TypeAdapter(_Entry)


class Journal:
    """A model that pays for no call twice. A request that is repeated is a new call each time."""

    def __init__(self, model: Model, folder: Path) -> None:
        self.name = model.name
        self.replayed = 0
        self._model = model
        self._folder = folder
        self._seen: Counter[str] = Counter()

    def complete(self, request: Request) -> Reply:
        key = fingerprint(json.dumps(asdict(request), sort_keys=True))[:24]
        self._seen[key] += 1
        path = self._folder / f"{key}-{self._seen[key]}.json"
        if path.exists():
            self.replayed += 1
        else:
            create(path, redact(json.dumps(asdict(_Entry(FORMAT, self._model.complete(request))))))
        return _read(path)


def _read(path: Path) -> Reply:
    try:
        saved = json.loads(read_text(path, 100 * MEGABYTE))
        check_format(path, saved["format"], FORMAT)
        return _ENTRY.validate_python(saved).reply
    except (LookupError, RecursionError, TypeError, ValueError):
        raise InputError(f"{path} is damaged. Delete it, and that call is made again.") from None
