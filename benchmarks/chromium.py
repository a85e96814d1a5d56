"""The system's Chromium, for the report's tests and its benchmark."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

PROGRAM = shutil.which("chromium")
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def launch() -> Iterator[Browser]:
    """Headless, with a fresh profile. Its sandbox does not work for root."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=PROGRAM, args=_QUIET, chromium_sandbox=os.geteuid() != 0
        )
