"""Reads a .env file as promptfoo does. python-dotenv differs on `#`, `:`, backticks and escapes."""

import re

_QUOTES = "'\"`"
_QUOTED = "|".join(rf"\s*{quote}(?:\\{quote}|[^{quote}])*{quote}" for quote in _QUOTES)
_ENTRY = re.compile(
    rf"""
    ^\s* (?:export\s+)? (?P<name>[A-Za-z0-9_.-]+) (?:\s*=|:\s)
    (?P<value>{_QUOTED}|[^\#\n]*) \s* (?:\#.*)? $
    """,
    re.MULTILINE | re.VERBOSE,
)
_IN_QUOTES = re.compile(rf"^([{_QUOTES}])(.*)\1$", re.MULTILINE | re.DOTALL)


def parse(text: str) -> dict[str, str]:
    entries = _ENTRY.finditer(re.sub(r"\r\n?", "\n", text))
    return {entry["name"]: _unquoted(entry["value"].strip()) for entry in entries}


def _unquoted(value: str) -> str:
    bare = _IN_QUOTES.sub(r"\2", value)
    return bare.replace(r"\n", "\n").replace(r"\r", "\r") if value.startswith('"') else bare
