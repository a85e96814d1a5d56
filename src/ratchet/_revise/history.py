"""The record of every attempt to revise: one small file each, so that branches merge cleanly."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from ratchet._files import create
from ratchet._models.interface import Usage
from ratchet._revise.proposal import Edit, Status

FOLDER = Path("results", "history")


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    format: int = 1
    time: str
    parent: str
    """The parent's file, from the project's folder."""
    parent_sha256: str
    version: str | None
    """The file that was written, if one was."""
    status: Status | Literal["refused"]
    rationale: str
    edits: Sequence[Edit]
    reviser: str
    tokens: Usage | None
    cost: float | None


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def record(project: Path, attempt: Attempt) -> None:
    text = json.dumps(asdict(attempt), indent=2) + "\n"
    stamp = "".join(filter(str.isalnum, attempt.time))
    create(project / FOLDER / f"{stamp}-{fingerprint(text)[:8]}.json", text)
