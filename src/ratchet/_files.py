"""Reading and writing files, with errors that name the file."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ratchet._errors import InputError, RatchetError

MEGABYTE = 1_000_000
DRAFT = ".ratchet-draft"
"""Where a file is written first. The next write in its folder clears what a kill left."""


def read_text(path: Path, limit: int = MEGABYTE) -> str:
    """Read UTF-8 text of at most `limit` bytes. Line endings stay; a byte-order mark goes."""
    try:
        if path.is_char_device() or path.is_block_device():
            raise InputError(f"{path} is a device. Name a file.")
        if path.stat().st_size > limit:
            raise InputError(f"{path} is larger than the limit of {limit // MEGABYTE:,} MB.")
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def create(path: Path, text: str) -> None:
    """Write a new file, whole or not at all. Raises FileExistsError rather than overwrite."""
    _write(path, text, replacing=False)


def create_if_absent(path: Path, text: str) -> bool:
    """Says whether it wrote the file."""
    with suppress(FileExistsError):
        create(path, text)
        return True
    return False


def overwrite(path: Path, text: str) -> None:
    """Write a file whole, or leave it as it was."""
    _write(path, text, replacing=True)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _write(path: Path, text: str, replacing: bool) -> None:
    draft, content = path.parent / DRAFT, text.encode(errors="backslashreplace")
    try:
        if replacing and (path.is_symlink() or path.is_char_device() or path.is_fifo()):
            path.write_bytes(content)  # To replace /dev/stdout would be to remove it.
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with _alone_in(path.parent):
            draft.unlink(missing_ok=True)  # It may be a link, or another user's.
            try:
                if not replacing and os.path.lexists(path):
                    raise FileExistsError(path)
                draft.write_bytes(content)
                with suppress(FileNotFoundError):
                    draft.chmod(path.stat().st_mode)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        if isinstance(error, FileExistsError) and os.path.lexists(path):
            raise
        raise RatchetError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """The folder itself is locked, as a lock file would be left among the user's own."""
    from filelock import lock_descriptor

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        lock_descriptor(descriptor, poll_interval=0.002)
        yield
    finally:
        os.close(descriptor)
