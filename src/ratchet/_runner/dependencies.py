"""Whether two trees ask for different packages."""

import json
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

_MANIFEST = re.compile(
    r"(^|/)((\w+[-_])?(requirements|constraints)[\w.-]*\.(txt|in|lock)|requirements/[^/]+"
    r"|pyproject\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml|(uv|poetry|pdm|Pipfile)\.lock"
    r"|package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|(yarn|bun)\.lockb?|Gemfile.*)$"
)
_LISTS = re.compile(r"(?i)dependenc|overrides|resolutions|^sources$")


def changed_dependencies(one: Path, other: Path, changed: Iterable[str]) -> list[str]:
    """Those of the changed files that do so."""
    manifests = filter(_MANIFEST.search, changed)
    return [name for name in manifests if (_asked(one / name) or 0) != (_asked(other / name) or 0)]


def copied_packages(root: Path, changed: Iterable[str]) -> list[str]:
    """Those of the changed files that are in a `file:` package that was installed as a copy."""
    asked = _asked(root / "package.json")
    lists = asked.values() if isinstance(asked, dict) else ()
    local = {
        Path(str(where).removeprefix("file:")): root / "node_modules" / name
        for each in lists
        if isinstance(each, dict)
        for name, where in each.items()
        if str(where).startswith("file:")
    }
    copies = [source for source, place in local.items() if not place.is_symlink()]
    return [name for name in changed if any(map(Path(name).is_relative_to, copies))]


def _asked(path: Path) -> object:
    """What a project's file says of its dependencies, without its scripts and its tools."""
    with suppress(OSError, ValueError):
        if path.name == "pyproject.toml":
            return _lists(tomllib.loads(path.read_text("utf-8")))
        if path.name == "package.json":
            return _lists(json.loads(path.read_bytes()))
    return path.read_bytes() if path.is_file() else None


def _lists(table: Any) -> dict[str, object]:
    items = table.items() if isinstance(table, dict) else ()
    found = {key: value if _LISTS.search(key) else _lists(value) for key, value in items}
    return {key: value for key, value in found.items() if value}
