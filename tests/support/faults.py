"""What the tests of faults share: watching processes and files, and a check of an error."""

import json
import time
from contextlib import suppress
from pathlib import Path


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def processes_of(project):
    """The processes that a project's commands started. Each inherits the project's variables."""
    mark = f"PROMPTFOO_CONFIG_DIR={project.environment()['PROMPTFOO_CONFIG_DIR']}\0".encode()
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if mark in (path / "environ").read_bytes():
                found.append(int(path.name))
    return found


def assert_whole(project):
    for path in project.path.glob("results/**/*.json"):
        json.loads(path.read_bytes())


def drafts(project):
    return [path for path in project.path.rglob("*") if "draft" in path.name]


def assert_brief(message):
    assert 1 <= len(message.strip().splitlines()) <= 2, message
    assert len(message) < 1000, message
    assert "Traceback" not in message
    assert "Ratchet crashed" not in message
