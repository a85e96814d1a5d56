"""Shows on standard error how far a command has got."""

import sys
import time

from ratchet._runner.budget import Spent
from ratchet._terminal import dollars, plural


class Progress:
    """A terminal has one line rewritten; a log gets few lines."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._shown_at = time.monotonic()

    def __call__(self, spent: Spent) -> None:
        if time.monotonic() - self._shown_at < (0.1 if self._live else 10):
            return
        self._shown_at = time.monotonic()
        parts = [plural(spent.runs, "run")]
        parts += [f"{spent.resumed:,} resumed"] if spent.resumed else []
        parts += [f"{spent.invalid:,} invalid"] if spent.invalid else []
        parts += [dollars(spent.cost)] if spent.cost else []
        end = "\x1b[K\r" if self._live else "\n"
        print(f"  {', '.join(parts)}", end=end, file=sys.stderr, flush=True)
