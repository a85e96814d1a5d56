"""The bundled suite, as a new project."""

from pathlib import Path

from ratchet._files import read_text
from ratchet._init.layout import CONFIG, Created, lay

_PACKAGE = Path(__file__).parents[1]
_IN_WHEEL = _PACKAGE / "_suite"
SUITE = _IN_WHEEL if (_IN_WHEEL / CONFIG).exists() else _PACKAGE.parents[1]
"""A wheel is built with a copy. An editable install uses the checkout's own."""

_FOLDERS = ("agents", "assertions", "providers", "scenarios", "results/history")


def init_bundled(folder: Path, baselines: bool = False) -> Created:
    """With `baselines`, without the revised versions and their history."""
    found = (path for name in _FOLDERS for path in (SUITE / name).rglob("[!.]*"))
    files = {
        path.relative_to(SUITE).as_posix(): read_text(path)
        for path in (SUITE / CONFIG, *found)
        if path.is_file() and path.suffix != ".pyc" and not (baselines and _is_revision(path))
    }
    note = "With no RATCHET_MODEL the agents run on the stand-in, which is not an LLM."
    return lay(folder, files, [note])


def _is_revision(path: Path) -> bool:
    return path.match("results/history/*") or path.match("agents/*/instructions/r*.md")
