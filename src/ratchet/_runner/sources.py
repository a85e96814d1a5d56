"""What a run depends on besides its prompt and its case: the project's files and the settings."""

import hashlib
import json
import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from ratchet._errors import InputError
from ratchet._files import DRAFT, MEGABYTE
from ratchet._runner.settings import read_config
from ratchet._runner.suite import Suite
from ratchet._runner.trees import files_of
from ratchet._versions import NUMBERED

Snapshot: TypeAlias = dict[str, str]
"""A digest of each file, by its path from the config's folder, and of each `$VARIABLE`."""

OF_CHECKS = ("assert", "assertScoringFunction", "threshold")
OF_JUDGES = ("provider", "rubricPrompt", "factuality")

CODE = re.compile(r"\.(py|[cm]?[jt]s|rb|go|sh|sql)$")
_OUTPUT = re.compile(
    rf"^results/(runs/|learn/|evals/|history/|finalists/|patches/|latest[^/]*$)|__pycache__/|{re.escape(DRAFT)}$"
)
_WRITTEN_BY_RUNS = re.compile(r"\.log$|(^|/)(node_modules|\.promptfoo|\.git)/")
_SETTING = re.compile(
    r"RATCHET_(?!REVISER|CACHE|(GRADER_)?TIMEOUT|RETRIES|TRACEBACK)|.*(MODEL|BASE_URL|_HOST$)"
)
_REPORT = re.compile(rb'\A\{\s*"evalId":|<meta name="ratchet-format"')
_FILE = re.compile(r'"file://([^":]+)')
_LARGEST_HASHED = MEGABYTE


class Sources:
    """Sorts a project's files by what a change to each would outdate."""

    def __init__(self, suite: Suite) -> None:
        self._folder = folder = suite.folder
        self.prompts = {p.resolve() for p in suite.origin.paths() if not CODE.search(p.name)}
        """A run is filed under its prompt's text, so these outdate no run of another prompt."""
        self._loaded = named_files(list(suite.tests.values()), folder)
        self._graders = named_files(list(map(grading, suite.tests.values())), folder)
        self._suite = suite

    def matters(self, path: Path) -> bool:
        """Whether an agent or a check might read the file. Any might, but Ratchet's own output."""
        if (real := path.resolve()) in self._loaded or real in self.prompts:
            return real in self._loaded
        return not _OUTPUT.search(os.path.relpath(path, self._folder))

    def snapshot(self, variables: Mapping[str, str], outputs: Sequence[Path] = ()) -> Snapshot:
        settings = {**os.environ, **variables}.items()
        found = {
            f"${name}": _digest(os.fsencode(v)) for name, v in settings if _SETTING.match(name)
        }
        skipped = {path.resolve() for path in outputs}
        for name in (*files_of(self._folder), os.path.relpath(".env", self._folder)):
            path = self._folder / name
            readable = (
                path.is_file() and os.access(path, os.R_OK) and not _WRITTEN_BY_RUNS.search(name)
            )
            if readable and self.matters(path) and path.resolve() not in skipped:
                status = path.stat()
                if status.st_size > _LARGEST_HASHED:
                    found[name] = f"{status.st_size} {status.st_mtime_ns}"
                elif status.st_size:  # An empty file is often where this command's output goes.
                    found[name] = _digest(path.read_bytes())
        return found

    def outputs(self) -> set[str]:
        """Saved results and reports, under any name, and the drafts beside the prompts."""
        places = {(path.parent, path.suffix) for path in self.prompts}
        return {
            name
            for name, path in self._data_files()
            if _is_report(path)
            or (NUMBERED.fullmatch(path.stem) and (path.parent.resolve(), path.suffix) in places)
        }

    def empty_files(self) -> set[str]:
        return {name for name, path in self._data_files() if not path.stat().st_size}

    def modified(self) -> dict[str, int]:
        """When each file that is not code was last written."""
        return {name: path.stat().st_mtime_ns for name, path in self._data_files()}

    def _data_files(self) -> Iterator[tuple[str, Path]]:
        names = (n for n in files_of(self._folder) if not (CODE.search(n) or _OUTPUT.search(n)))
        return ((name, path) for name in names if (path := self._folder / name).is_file())

    def beside_the_suite(self, paths: Iterable[Path]) -> list[Path]:
        """Those that may reach a run in a way which the loaded suite does not show."""
        settings = _settings(self._suite.config)
        shown = self._case_files(settings) | {self._suite.config.resolve()} if settings else set()
        return [path for path in paths if self.matters(path) and path.resolve() not in shown]

    def unshown_settings(self) -> str:
        """A digest of what the config says, apart from what the loaded suite shows in full."""
        settings = _settings(self._suite.config) or {}
        shown = ("tests", "scenarios", "defaultTest", "prompts", "description", "metadata")
        rest = {name: value for name, value in settings.items() if name not in shown}
        if isinstance(providers := rest.get("providers"), list):
            entries = (entry for entry in providers if isinstance(entry, dict))
            plain = {"id", "label", "config", "prompts"}
            rest["providers"] = [entry for entry in entries if not entry.keys() <= plain]
        return _digest(ascii(rest).encode())

    def graders(self) -> set[Path]:
        """The files that only checks and hooks name, and those of `assertions/`."""
        agent = named_files(
            [target.provider for target in self._suite.targets.values()], self._folder
        )
        judges = self._suite.named_providers(list(map(grading, self._suite.tests.values())))
        named = (
            self._graders
            | named_files(judges, self._folder)
            | named_files([self._suite.hooks, self._suite.transforms], self._folder)
        )
        folder = self._folder / "assertions"
        own = set(folder.rglob("*.py")) if folder / "bridge.cjs" in self._graders else set()
        return {path for path in named - agent | own if path.is_file()}

    def split(self, snapshot: Snapshot) -> tuple[Snapshot, Snapshot]:
        """What a reply depends on, and what only its grade does.

        An agent never sees what is expected of it, so it reads no case file and no grader.
        """
        config, folder = self._suite.config, self._folder
        settings = _settings(config) if snapshot else None
        if settings is None:
            return snapshot, {}
        cases = self._case_files(settings)
        settings.pop("tests", None)
        if isinstance(default := settings.get("defaultTest"), dict):
            default.pop("assert", None)
        used = self._loaded - self._graders | named_files(settings, folder)
        graders = (
            "assertions/" if all(folder / "assertions" not in p.parents for p in used) else "/"
        )
        of_checks = {config.resolve(), *(cases - used)}
        checks = {
            name: found
            for name, found in snapshot.items()
            if name.startswith(graders) or (folder / name).resolve() in of_checks
        }
        agent = {name: found for name, found in snapshot.items() if name not in checks}
        return agent | {config.name: _digest(ascii(settings).encode())}, checks

    def _case_files(self, settings: Mapping[str, Any]) -> set[Path]:
        names = (name.removeprefix("file://") for name in _case_files(settings.get("tests")))
        return {(self._folder / name).resolve() for name in names}


def grading(test: Mapping[str, Any]) -> dict[str, Any]:
    """All of a test that decides how a reply is graded."""
    options = test.get("options") or {}
    judge = {name: value for name, value in options.items() if name in OF_JUDGES}
    return {name: test.get(name) for name in OF_CHECKS} | judge


def changes(before: Snapshot, now: Snapshot, written: Container[str] = ()) -> Iterator[str]:
    """`written` are the files that runs write."""
    return (n for n in {**before, **now} if before.get(n) != now.get(n) and n not in written)


def _is_report(path: Path) -> bool:
    if path.suffix not in (".json", ".html") or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return bool(_REPORT.search(file.read(1_000)))


def _settings(config: Path) -> dict[str, Any] | None:
    """None for a config that is code, or too large to read twice."""
    with suppress(InputError):
        if config.stat().st_size <= MEGABYTE and isinstance(found := read_config(config), dict):
            return found
    return None


def _case_files(tests: object) -> Iterator[str]:
    for entry in tests if isinstance(tests, list) else [tests]:
        name = (entry.get("config") or {}).get("cases") if isinstance(entry, dict) else entry
        if isinstance(name, str) and not CODE.search(
            name.removeprefix("file://").partition(":")[0]
        ):
            yield name


def named_files(value: object, folder: Path) -> set[Path]:
    names = set(_FILE.findall(json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)))
    return {(folder / name).resolve() for name in names}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
