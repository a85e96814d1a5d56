"""One long-lived promptfoo process, with a config open in it. `driver.cjs` is the other end."""

import json
import os
import re
import socket
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeAlias

from ratchet._errors import InputError, RatchetError
from ratchet._files import read_text
from ratchet._promptfoo import launcher
from ratchet._runner.commands import ended_with_us
from ratchet._runner.settings import LARGEST_CONFIG
from ratchet._terminal import clip
from ratchet._yaml import past_limits

Inbox: TypeAlias = SimpleQueue[dict[str, Any] | RatchetError]
"""Takes each finished job, and an error when the process ends."""

_DRIVER = Path(__file__).with_name("driver.cjs")
_UNHOOKED = "ratchet-could-not-take-control"
"""No command of promptfoo's. The driver makes it `eval` only once it holds the evaluator, since
an eval that it does not hold would pay for every case, with no budget."""
_FLAGS = (
    *("--no-cache", "--no-write", "--no-share", "--no-table", "--no-progress-bar", "--repeat", "1"),
    *("-o", "unused.json"),  # It is never written. Naming one keeps promptfoo off the config's own.
)
_CLOSING_SECONDS = 30
_NOISE = re.compile(
    r"\s(?! →)|\W*$|file://|Traceback |Stack Trace:|Python Traceback|Node\.js v"
    r"|For more information|Cache is disabled|Starting evaluation|Running \d+ test"
)
_LONGEST_CAUSE = 500
_PROBE = 65_536


@dataclass(frozen=True, slots=True)
class Workspace:
    """Where promptfoo runs. Its labels, its .env and a provider's own paths all start there."""

    cwd: Path = Path()
    variables: Mapping[str, str] = field(default_factory=dict)

    def with_model(self, model: str | None) -> "Workspace":
        named = {"RATCHET_MODEL": model} if model else {}
        return replace(self, variables={**self.variables, **named})


class EndedError(InputError):
    """promptfoo ended of its own accord. `log` is all that it printed."""

    def __init__(self, message: str, log: str) -> None:
        super().__init__(message)
        self.log = log


class Process:
    def __init__(self, config: Path, workspace: Workspace, workers: int | None = None) -> None:
        self._config = config
        self._closing = False
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._socket, theirs = socket.socketpair()
        self._lines = self._socket.makefile("rb")
        arguments = [_UNHOOKED, "-c", os.path.relpath(config, workspace.cwd), *_FLAGS]
        node, *rest = launcher.command(*arguments, *(("-j", str(workers)) if workers else ()))
        own = {"RATCHET_DRIVER_SOCKET": str(theirs.fileno()), "FORCE_COLOR": "0"}
        own["PROMPTFOO_CACHE_ENABLED"] = "false"  # A provider may load a promptfoo of its own.
        # Otherwise a `redteam` block asks for an e-mail address, and sends replies to be graded.
        own["PROMPTFOO_DISABLE_REDTEAM_REMOTE_GENERATION"] = "true"
        with theirs:
            self._child = subprocess.Popen(
                [node, "--require", _DRIVER, *rest],
                cwd=workspace.cwd,
                env={**launcher.environment(), **workspace.variables, **own},
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # So that the runs in flight outlive a first Ctrl-C.
            )
        # A check that loops for ever keeps promptfoo from noticing that Ratchet has been killed.
        self._cleanup = ExitStack()
        self._cleanup.callback(self._socket.close)
        self._cleanup.enter_context(ended_with_us(self._child))

    def open(self, inbox: Inbox) -> dict[str, Any]:
        """Wait for the description of the suite. Whatever follows it goes to the inbox."""
        if not (line := self._lines.readline()):
            raise self._ended(f"promptfoo cannot open {self._config.name}")
        threading.Thread(target=self._listen, args=[inbox], daemon=True).start()
        described: dict[str, Any] = json.loads(line)
        return described

    def send(self, **request: object) -> None:
        with suppress(OSError):  # The inbox tells of a process that has ended.
            self._socket.sendall(json.dumps(request).encode() + b"\n")

    def close(self, patient: bool) -> None:
        """End the process and all that it started. Patience lets the `afterAll` hooks run."""
        self._closing = True
        with self._cleanup:
            if patient:
                self.send(close=True)
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(_CLOSING_SECONDS)

    def _listen(self, inbox: Inbox) -> None:
        with self._lines, self._log:
            with suppress(OSError, RecursionError, ValueError):
                for line in self._lines:
                    inbox.put(json.loads(line))
            if not self._closing:
                inbox.put(self._ended("promptfoo ended early"))

    def _ended(self, what: str) -> RatchetError:
        try:  # On a full disk, promptfoo could not even log why it ended.
            with tempfile.TemporaryFile() as probe:
                probe.write(bytes(_PROBE))
        except OSError as error:
            return RatchetError(f"Cannot write in {tempfile.gettempdir()}: {error.strerror}.")
        self._log.seek(0)
        log = self._log.read().decode(errors="replace")
        return EndedError(f"{what}: {last_words(log)}", log)


def last_words(log: str) -> str:
    """The end of a log, on one line. Warnings come first, and the cause of an exit comes last."""
    lines = (" ".join(line.split()) for line in log.splitlines() if not _NOISE.match(line))
    kept = ""
    for line in dict.fromkeys(reversed(list(lines))):
        if kept and len(line) + len(kept) > _LONGEST_CAUSE:
            break
        if line not in kept:
            kept = f"{clip(line, _LONGEST_CAUSE)} {kept}"
    return kept.strip() or "it gave no reason."


def check_config(config: Path) -> None:
    if not config.is_file():
        raise InputError(f"There is no config at {config}. Name one with -c.")
    if not (text := read_text(config, LARGEST_CONFIG)).strip():
        raise InputError(f"{config} is empty. `ratchet init` writes a config.")
    if config.suffix in (".yaml", ".yml") and (excess := past_limits(text)):
        raise InputError(f"{config}: {excess}")
