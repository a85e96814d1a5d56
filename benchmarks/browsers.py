"""The system's browsers, for the report's tests and its benchmark."""

import os
import shutil

from playwright.sync_api import Browser, Playwright

PROGRAMS = {
    "chromium": shutil.which("chromium"),
    "firefox": shutil.which("firefox") or shutil.which("firefox-esr"),
}
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


def launch(playwright: Playwright, name: str = "chromium") -> Browser:
    """Headless, with a fresh profile. Chromium's sandbox does not work for root."""
    if name == "firefox":
        return playwright.firefox.launch(channel="moz-firefox", executable_path=PROGRAMS[name])
    return playwright.chromium.launch(
        executable_path=PROGRAMS[name], args=_QUIET, chromium_sandbox=os.geteuid() != 0
    )
