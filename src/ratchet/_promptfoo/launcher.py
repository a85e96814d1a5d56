"""The `promptfoo` command: the real promptfoo, pinned, on this environment's Node and Python."""

import os
import sys

from ratchet._errors import RatchetError
from ratchet._promptfoo.install import BUNDLE, NODE, entrypoint


def command(*arguments: str) -> list[str]:
    return [str(NODE), "--require", str(BUNDLE / "preload.cjs"), str(entrypoint()), *arguments]


def environment() -> dict[str, str]:
    return {
        "PROMPTFOO_PYTHON": sys.executable,
        **os.environ,
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
    }


def main() -> None:
    """Become promptfoo, so that signals, streams and the exit code are its own."""
    try:
        os.execve(NODE, command(*sys.argv[1:]), environment())
    except RatchetError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(130)
