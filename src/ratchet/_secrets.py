"""Keeps secrets out of whatever is saved, shown or sent to a reviser."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, TypeVar

Data = TypeVar("Data")

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)(_|$)", re.IGNORECASE)
_SHORTEST = 12  # A shorter value is a placeholder, such as "unused", and may be an ordinary word.
_CREDENTIAL = re.compile(
    r"""
    \b(?:sk|rk|gsk|ghp|gho|ghs|github_pat|glpat|hf|xox[abp])[-_][\w-]{20,}
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b | \bAIza[\w-]{35}
    | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+
    | -----BEGIN[A-Z ]*PRIVATE[ ]KEY-----(?s:.*?)(?:-----END[A-Z ]*-----|\Z)
    | (?P<label>
        \bBearer[ ](?=[\w.~+/=-]{16})
        | (?i:api[_-]?key|(?:access|auth|refresh)[_-]?token|secret|password)
          (?:\\?["'][ ]?:[ ]?\\?["']|=)
      )[^\s"'\\&]+
    """,
    re.VERBOSE,
)


def redact(value: Data, names: Iterable[str] = os.environ) -> Data:
    """Replace the value of each secret environment variable with the variable's name.

    Takes text, or data that is yet to be encoded: JSON may spell a secret in another way.
    """
    found = (
        (name, os.environ.get(name, "").strip()) for name in filter(_SECRET_NAME.search, names)
    )
    secrets = [(secret, f"[{name}]") for name, secret in found if len(secret) >= _SHORTEST]

    def walk(part: Any) -> Any:
        if isinstance(part, str):
            return reduce(lambda text, pair: text.replace(*pair), secrets, part)
        if isinstance(part, Mapping):
            return {walk(key): walk(item) for key, item in part.items()}
        return [walk(item) for item in part] if isinstance(part, list | tuple) else part

    return walk(value) if secrets else value


def scrub(text: str) -> str:
    """Also hide what only looks like a credential: saved runs may come from another machine."""
    return _CREDENTIAL.sub(lambda match: f"{match['label'] or ''}[secret]", redact(text))


def holds_secret(text: str) -> bool:
    """Also where a secret was, and has been replaced by its name."""
    names = filter(_SECRET_NAME.search, os.environ)
    return scrub(text) != text or any(f"[{name}]" in text for name in names)
