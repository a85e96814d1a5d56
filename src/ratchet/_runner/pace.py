"""Waits out a rate limit."""

import re
import time

from ratchet._models.connect import settings_from_environment
from ratchet._terminal import say

_LIMITED = re.compile(r"\b429\b|rate.?limit|too many requests", re.IGNORECASE)
_LASTING = re.compile(r"credit|insufficient_quota|billing|asks for a wait|per day", re.IGNORECASE)
_LONGEST_PAUSE = 30


class Pace:
    """While a limit holds, one run at a time tries it, after ever longer pauses."""

    def __init__(self) -> None:
        self._since: float | None = None
        self._pause = 1.0

    @property
    def limited(self) -> bool:
        return self._since is not None

    def will_wait(self, error: str | None, status: int) -> bool:
        """Takes each run's error. An empty account is not waited for, nor a limit that stays."""
        if not error or _LASTING.search(error) or not (status == 429 or _LIMITED.search(error)):
            self._since, self._pause = None, 1
            return False
        if self._since is None:
            self._since = time.monotonic()
            say("Waiting for a rate limit to end.")
        return time.monotonic() - self._since < settings_from_environment().timeout

    def wait(self) -> None:
        if self.limited:
            time.sleep(self._pause)
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
