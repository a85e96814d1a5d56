"""Keeps secrets out of whatever is saved, shown or sent to a reviser."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial, reduce
from typing import Any, TypeVar, cast
from urllib.parse import quote

Data = TypeVar("Data")

SECRET_NAME = re.compile(
    r"(?!.*_(URL|URI|PATH|FILE|DIR|NAME|PREFIX)$).*(KEY|TOKEN|SECRET|PASSWORD|PASSWD|_PASS|COOKIE)(_|$)",
    re.IGNORECASE,
)
_UNLIKE_A_WORD = re.compile(
    r".{12,}|(?=.*[a-z])(?=.*[\d!#$%&*+=?@^]).{6,}", re.DOTALL | re.IGNORECASE
)
"""Any other value is a placeholder, such as "unused", or would hide ordinary words and numbers."""
_CREDENTIAL = re.compile(
    r"""
    \b(?:sk|rk|gsk|ghp|gho|ghs|github_pat|glpat|hf|xox[abp])[-_](?=[\w-]*(?:\d|\w{20}))[\w-]{20,}
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b | \bAIza[\w-]{35}
    | \beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+
    | -----BEGIN[A-Z ]*PRIVATE[ ]KEY-----(?s:.*?)(?:-----END[A-Z ]*-----|\Z)
    | (?P<label>
        \bBearer[ ](?=[\w.~+/=-]{16})
        | (?i:api[_-]?key|(?:access|auth|refresh)[_-]?token|secret|password)
          (?:\\?["'][ ]?:[ ]?\\?["']|=)
      )[^\s"'\\&]+
    | (?P<user>://[^\s/:@]*:)[^\s/]+(?=@) | (?P<header>\b(?:Set-)?Cookie:[ ])[\w-]+=[^\n"'`]*
    """,
    re.VERBOSE,
)


def redact(value: Data, names: Iterable[str] = os.environ) -> Data:
    """Replace the value of each secret environment variable with the variable's name.

    Takes text, or data that is yet to be encoded: JSON may spell a secret in another way.
    """
    found = ((name, os.environ.get(name, "").strip()) for name in filter(SECRET_NAME.match, names))
    secrets = [
        (spelling, f"[{name}]")
        for name, secret in found
        if _UNLIKE_A_WORD.fullmatch(secret)
        for spelling in (secret, quote(os.fsencode(secret), safe=""), json.dumps(secret)[1:-1])
    ]
    hide = partial(reduce, lambda text, pair: text.replace(*pair), secrets)
    return _each_text(value, hide) if secrets else value


def redacted_json(value: object, **layout: Any) -> str:
    """For a file or a request. What JSON cannot hold is written as its `repr`."""
    return json.dumps(redact(value), default=lambda other: redact(repr(other)), **layout)


def scrub(value: Data) -> Data:
    """Also hide what only looks like a credential: saved runs may come from another machine."""
    hide = partial(_CREDENTIAL.sub, lambda match: f"{''.join(match.groups(''))}[secret]")
    return _each_text(redact(value), hide)


def holds_secret(text: str) -> bool:
    """Also where a secret was, and has been replaced by its name."""
    names = filter(SECRET_NAME.match, os.environ)
    return scrub(text) != text or any(f"[{name}]" in text for name in names)


def _each_text(value: Data, change: Callable[[str], str]) -> Data:
    def walk(part: Any) -> Any:
        if isinstance(part, str):
            return change(part)
        if isinstance(part, Mapping):
            return {walk(key): walk(item) for key, item in part.items()}
        return [walk(item) for item in part] if isinstance(part, list | tuple) else part

    return cast(Data, walk(value))
