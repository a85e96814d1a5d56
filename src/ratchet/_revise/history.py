"""The record of every attempt to revise: one small file each, so that branches merge cleanly."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeAlias

from ratchet import _json
from ratchet._errors import InputError, check_format
from ratchet._files import create_if_absent, digest, read_text
from ratchet._models.interface import Usage
from ratchet._revise.effect import Effect
from ratchet._revise.proposal import Edit, ProposalStatus
from ratchet._secrets import redacted_json

FOLDER = Path("results", "history")
FORMAT = 2
"""Format 1 lacks `proposer` and `result_sha256`, and is read with their defaults."""

AttemptStatus: TypeAlias = ProposalStatus | Literal["refused", "kept", "dropped", "unconfirmed"]
"""The last three are those of `improve`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    format: int = FORMAT
    time: str
    parent: str
    """The parent's file, from the project's folder."""
    parent_sha256: str
    version: str | None
    """The file that was written, if one was."""
    status: AttemptStatus
    rationale: str
    edits: Sequence[Edit]
    reviser: str
    tokens: Usage | None
    cost: float | None
    effect: Effect | None = None
    """Where `improve` tried it. Never from held-out cases, as later revisers read it."""
    proposer: str = "edits"
    result_sha256: str | None = None
    """Of the revised text."""


def now() -> str:
    return stamp(datetime.now(UTC))


def stamp(time: datetime) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def record(project: Path, attempt: Attempt) -> None:
    text = redacted_json(asdict(attempt), indent=2) + "\n"
    digits = "".join(filter(str.isalnum, attempt.time))
    create_if_absent(project / FOLDER / f"{digits}-{digest(text)[:8]}.json", text)


def read(project: Path) -> list[Attempt]:
    """The oldest first."""
    from pydantic import TypeAdapter

    shape = TypeAdapter(Attempt)
    attempts = []
    for path in sorted((project / FOLDER).glob("*.json")):
        try:
            saved = _json.parse(read_text(path))
            check_format(path, saved["format"], FORMAT)
            attempts.append(shape.validate_python(saved))
        except (LookupError, TypeError, ValueError):
            raise InputError(f"{path} is not a record of a revision. Mend or move it.") from None
    return attempts
