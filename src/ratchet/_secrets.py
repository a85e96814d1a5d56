"""Keeps the environment's secrets out of whatever is saved, shown or sent to a reviser."""

import os
import re

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)(_|$)", re.IGNORECASE)
_SHORTEST = 12  # A shorter value is a placeholder, such as "unused", and may be an ordinary word.


def redact(text: str) -> str:
    """Replace the value of each secret environment variable with the variable's name."""
    for name, value in os.environ.items():
        if _SECRET_NAME.search(name) and len(secret := value.strip()) >= _SHORTEST:
            text = text.replace(secret, f"[{name}]")
    return text
