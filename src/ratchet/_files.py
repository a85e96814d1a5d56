"""Reading and writing files, with errors that name the file."""

import os
from collections.abc import Callable
from pathlib import Path

from ratchet._errors import InputError, RatchetError

MEGABYTE = 1_000_000


def read_text(path: Path, limit: int = MEGABYTE) -> str:
    """Read UTF-8 text of at most `limit` bytes. Line endings stay; a byte-order mark goes."""
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path} is larger than the limit of {limit // MEGABYTE:,} MB.")
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def create(path: Path, text: str) -> None:
    """Write a new file, whole or not at all. Raises FileExistsError rather than overwrite."""
    _write(path, text, os.link)


def overwrite(path: Path, text: str) -> None:
    """Write a file whole, or leave it as it was."""
    _write(path, text, os.replace)


def _write(path: Path, text: str, put_in_place: Callable[[Path, Path], None]) -> None:
    import tempfile

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(text.encode())
            put_in_place(draft, path)
    except OSError as error:
        if isinstance(error, FileExistsError) and os.path.lexists(path):
            raise
        raise RatchetError(f"Cannot write {path}: {error.strerror}.") from error
