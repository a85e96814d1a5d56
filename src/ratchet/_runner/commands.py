"""Runs a project's `prepare` and `serve` commands, and ends all that they start."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ratchet._errors import InputError
from ratchet._terminal import clip, say

_STARTING_SECONDS = 120


def prepare(command: str, root: Path, variables: Mapping[str, str], side: str) -> None:
    say(f"Preparing {side}: {command}")
    with _started(command, root, variables) as (child, log):
        if child.wait():
            raise InputError(
                f"`prepare` failed for {side}: {_tail(log)} If it needs files that git ignores, "
                "list them under `shared`."
            )


@contextmanager
def serving(command: str, root: Path, variables: Mapping[str, str], side: str) -> Iterator[str]:
    """Gives the port, once the server listens on it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with _started(command, root, {**variables, "PORT": str(port)}) as (child, log):
        deadline = time.monotonic() + _STARTING_SECONDS
        while not _listens(port):
            if child.poll() or time.monotonic() > deadline:
                raise InputError(f"`serve` did not listen on $PORT for {side}: {_tail(log)}")
            time.sleep(0.05)
        yield str(port)


@contextmanager
def ended_with_us(child: "subprocess.Popen[bytes]") -> Iterator[None]:
    """Kills the child's group after the block. A watchdog does so if Ratchet is killed first."""
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", 'read -r _; kill -s KILL -- "-$0"', str(child.pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        watchdog.kill()
        watchdog.communicate()
        child.wait()


@contextmanager
def _started(
    command: str, root: Path, variables: Mapping[str, str]
) -> Iterator[tuple["subprocess.Popen[bytes]", IO[bytes]]]:
    with tempfile.TemporaryFile() as log:
        child = subprocess.Popen(
            command,
            shell=True,
            cwd=root,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        with ended_with_us(child):
            yield child, log


def _listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("localhost", port), timeout=1):
        return True
    return False


def _tail(log: IO[bytes]) -> str:
    log.seek(0)
    lines = log.read().decode(errors="replace").strip().splitlines()
    return clip(" ".join(" ".join(lines[-3:]).split()), 400) or "it gave no reason."
