import os
import signal
from functools import cache

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import browsers
from ratchet import connect
from support.model_server import ModelServer
from support.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell that starts the tests in the background ignores Ctrl-C, and so would what they interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

_SETTINGS = ("RATCHET_", "OPENAI_", "ANTHROPIC_", "OLLAMA_", "PROMPTFOO_")


@pytest.fixture(scope="session", autouse=True)
def _no_settings_of_the_developer(tmp_path_factory):
    """A test must never reach a paid model because of a variable, or of a .env in the checkout."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        for name in list(os.environ):
            if name.startswith(_SETTINGS) and name != "RATCHET_CACHE_DIR":
                patch.delenv(name)
        # Or each of the many commands would compile the whole package again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        # promptfoo starts a fifth sooner.
        patch.setenv(
            "NODE_COMPILE_CACHE", str(tmp_path_factory.getbasetemp().parent / "node-cache")
        )
        yield


@pytest.fixture
def suite(tmp_path):
    """A copy of the bundled suite."""
    return Project.of_suite(tmp_path / "suite")


@pytest.fixture
def project(tmp_path):
    """An empty folder, for a promptfoo project of a user's own."""
    return Project(tmp_path / "project")


@pytest.fixture
def server(monkeypatch):
    """A mock of all three APIs, at which both SDKs point."""
    with ModelServer() as running:
        for name, value in running.environment.items():
            monkeypatch.setenv(name, value)
        connect.cache_clear()
        yield running


@pytest.fixture(scope="module")
def launch():
    """Gives a browser by name. Playwright's event loop must not outlast the module."""
    with sync_playwright() as playwright:

        @cache
        def browser(name):
            if not browsers.PROGRAMS[name]:
                (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
            return browsers.launch(playwright, name)

        yield browser
