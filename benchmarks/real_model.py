"""The learning studies on a real model. A hosted one is paid for.

python benchmarks/real_model.py ollama:chat:MODEL
"""

import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import copy_suite, output_of

TOKENS = 200
SESSIONS = {
    "tictactoe": ("none", "append", "lessons", "rules"),
    "refund": ("none", "append", "lessons"),
}


def main(model: str) -> None:
    commands = [
        ["learn", agent, "--memory", memory, "--model", model]
        for agent, memories in SESSIONS.items()
        for memory in memories
    ]
    for command in commands:
        print(f"\nRATCHET_MAX_TOKENS={TOKENS} ratchet {shlex.join(command)}", flush=True)
        with TemporaryDirectory() as scratch:
            copy_suite(Path(scratch))
            variables = {"RATCHET_MAX_TOKENS": str(TOKENS), "RATCHET_TIMEOUT": "900"}
            print(output_of(["ratchet", *command], Path(scratch), variables).decode())


if __name__ == "__main__":
    main(sys.argv[1])
