"""The errors that a user sees: one line that names the cause and the fix."""

from typing import Any


class RatchetError(Exception):
    """A command could not finish."""

    exit_code = 3


class InputError(RatchetError):
    """A file, a name or a setting is wrong, and the user can put it right."""

    exit_code = 2


class ModelError(RatchetError):
    """A model call gave no usable reply. The run is invalid: it says nothing of the agent."""

    paid: Any = None
    """An empty reply with what the call used all the same, where the service says."""


class ModelUnavailableError(ModelError):
    """Further calls would fail in the same way, so none should be made."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status
        self.exit_code = 3 if status == 429 else 2


def check_format(what: object, found: object, known: int) -> None:
    """Before anything else of a stored thing is read, as a later format may have another shape."""
    if found not in range(1, known + 1):
        raise InputError(f"{what} is saved in format {found!r:.20}. Upgrade Ratchet to read it.")
