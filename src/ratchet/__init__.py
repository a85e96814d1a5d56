"""Ratchet's public API: what an agent, its stand-in and its graders are built from.

The names are in `_api.py`. They load on first use, so that the commands start without them.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ratchet._api import *  # noqa: F403
else:
    from importlib import import_module

    def __getattr__(name: str) -> object:
        if name.startswith("_") and name != "__all__":
            raise AttributeError(f"module 'ratchet' has no attribute {name!r}")
        return getattr(import_module("ratchet._api"), name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")
