"""What the benchmarks share."""

import ctypes
import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
_PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Cost:
    cpu: float
    """Seconds, of the command and of every process that it started."""
    wall: float


def copy_suite(folder: Path) -> None:
    for part in ("agents", "assertions", "providers", "scenarios"):
        shutil.copytree(ROOT / part, folder / part)
    shutil.copy(ROOT / "promptfooconfig.yaml", folder)


def output_of(command: Sequence[str | Path], folder: Path, variables: Mapping[str, str]) -> bytes:
    """Run one of our commands in a scratch folder, with a promptfoo database of its own."""
    own = {
        "PROMPTFOO_CONFIG_DIR": str(folder / ".promptfoo"),
        "PROMPTFOO_FAILED_TEST_EXIT_CODE": "0",
    }
    environment = {**os.environ, "RATCHET_MODEL": "standin", **own, **variables}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Python's default is to keep bytecode.
    return subprocess.check_output([BIN / command[0], *command[1:]], cwd=folder, env=environment)


def measure(command: Sequence[str | Path], folder: Path, variables: Mapping[str, str]) -> Cost:
    # Adopt orphans (Linux), or the grader, which outlives promptfoo by a moment, would be free.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    before, start = _cpu_of_children(), time.perf_counter()
    output_of(command, folder, variables)
    wall = time.perf_counter() - start
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return Cost(_cpu_of_children() - before, wall)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
