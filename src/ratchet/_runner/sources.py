"""What a run depends on besides its prompt and its case: the project's files and the settings."""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ratchet._files import DRAFT, MEGABYTE
from ratchet._results.records import Origin

_CODE = re.compile(r"\.(py|[cm]?[jt]s|rb|go|sh|sql)$")
_NEVER_READ = re.compile(
    r"(^|/)(results|node_modules|__pycache__|\.git(ignore)?|\.promptfoo)(/|$)|\.log$"
    r"|(^|/)\.github/(workflows/|ISSUE_TEMPLATE/|CODEOWNERS$|dependabot\.)"
    r"|(^|/)(README|CHANGELOG|CONTRIBUTING|LICEN[CS]E)[^/]*$"
    rf"|(^|/){re.escape(DRAFT)}$"
)
_SETTING = re.compile(
    r"RATCHET_(?!REVISER|CACHE|(GRADER_)?TIMEOUT|RETRIES|TRACEBACK)|.*(MODEL|BASE_URL|_HOST$)"
)
_LARGEST_HASHED = MEGABYTE


def may_be_read(name: str) -> bool:
    """Whether an agent or a grader might depend on the file. In doubt, it might."""
    return (is_code(name) and "node_modules/" not in name) or not _NEVER_READ.search(name)


def is_code(name: str) -> bool:
    return bool(_CODE.search(name))


def snapshot(
    origin: Origin, variables: Mapping[str, str], outputs: Sequence[Path] = ()
) -> dict[str, str]:
    """A digest of each file but the prompts, and of each variable that chooses a model."""
    folder = Path(origin.folder)
    skipped = {path.resolve() for path in (*origin.paths(), *outputs) if not is_code(path.name)}
    found = {
        f"${name}": hashlib.sha256(value.encode(errors="replace")).hexdigest()[:20]
        for name, value in {**os.environ, **variables}.items()
        if _SETTING.match(name)
    }
    for name in (*_files(folder), os.path.relpath(".env", folder)):
        path = folder / name
        if (
            may_be_read(name)
            and path.resolve() not in skipped
            and path.is_file()
            and os.access(path, os.R_OK)
        ):
            status = path.stat()
            if status.st_size > _LARGEST_HASHED:
                found[name] = f"{status.st_size} {status.st_mtime_ns}"
            elif status.st_size:  # An empty file is often where this command's output is going.
                found[name] = hashlib.sha256(path.read_bytes()).hexdigest()[:20]
    return found


def first_change(before: Mapping[str, str], now: Mapping[str, str]) -> str | None:
    """A new file counts only if it is code. Others are mostly what the runs themselves wrote."""
    added = (name for name in now if name[0] == "$" or is_code(name) or name.endswith(".env"))
    return next((name for name in (*before, *added) if before.get(name) != now.get(name)), None)


def _files(folder: Path) -> Iterator[str]:
    """The whole repository, as the agent's code may be anywhere in it. Without one, the folder."""
    listed = subprocess.run(
        "git check-ignore -q . || git ls-files -z --cached --others --exclude-standard :/",
        shell=True,
        cwd=folder,
        capture_output=True,
    )
    if listed.stdout:
        yield from os.fsdecode(listed.stdout).split("\0")
        return
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".")
            and name != "node_modules"
            and not Path(parent, name, "pyvenv.cfg").exists()
        ]
        yield from (str(Path(parent, name).relative_to(folder)) for name in names)
