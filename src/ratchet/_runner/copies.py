"""A copy of the project at one version, and what it borrows from the working tree.

What git ignores is in no commit, yet a run may need it: .env, installed packages, data, build
output. A copy gets links to those, and can tell afterwards which of them were followed.
"""

import os
import re
import tempfile
from functools import cached_property
from pathlib import Path

from ratchet._runner import commands
from ratchet._runner.dependencies import changed_dependencies, copied_packages
from ratchet._runner.settings import ProjectSettings, matches
from ratchet._runner.trees import Repository, Version, installed_paths

_NOT_BUILT = re.compile(
    r"(^|/)(\.env(\.[\w.-]+)?|\.(pytest|mypy|ruff)_cache|\.(git|idea|vscode|promptfoo|hypothesis|DS_Store)|logs?"
    r"|results/(runs|learn|evals|finalists|patches)|results/latest[^/]*|[^/]*\.(log|egg-info))(/|$)"
)
"""Settings, tools' caches and logs. No change to the repository reaches a run through these."""
_OF_TOOLS = re.compile(r"GIT_|PROMPTFOO_CONFIG|RATCHET_CACHE")
_PACKAGES = "node_modules"
_WRITTEN_BY_BUILDS = (".cache", ".package-lock.json", ".tmp", ".vite")
_INSTALLS = re.compile(r"install|\b(sync|ci|yarn|bundle)\b")


class Copy:
    def __init__(self, repository: Repository, version: Version) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="ratchet-")
        self._scratch = Path(self._folder.name).resolve()
        self.root = self._scratch / "tree"
        self.stale_packages: list[str] = []
        """The files that name other dependencies than the borrowed packages were installed for."""
        self._repository, self._version = repository, version
        self._watched: list[str] = []
        self.is_reusable = version.commit is None
        """Whether it can become another patched version, which is far quicker than a new copy."""
        repository.write(version, self.root)

    def become(self, version: Version) -> None:
        self._repository.patch(self.root, version.parts, self._version.parts)
        self._version = version

    def remove(self) -> None:
        self._folder.cleanup()

    def set_up(self, settings: ProjectSettings, side: str) -> None:
        """`prepare` gets no link that it might write through. What it does not make is borrowed."""
        ignored = self._repository.ignored()
        edited = self._changed
        changed = changed_dependencies(self._repository.root, self.root, edited)
        changed += copied_packages(self._repository.root, edited)
        changed = [name for name in changed if not matches(name, settings.ignore)]
        self.is_reusable &= not (settings.prepare or settings.serve)
        if settings.prepare:
            for name in ignored:
                packages = Path(name).name == _PACKAGES and not changed
                if packages or matches(name, settings.shared) or Path(name).name.startswith(".env"):
                    self._borrow(name)
            # pip must not change the environment that both sides run in.
            apart = {"PIP_TARGET": str(self._scratch / "packages"), "VIRTUAL_ENV": ""}
            commands.prepare(settings.prepare, self.root, self.variables | apart, side)
        installed = _INSTALLS.search(settings.prepare or "") or self._own_packages
        self.stale_packages = [] if installed else changed
        for name in filter(self._borrow, ignored):
            place = self._repository.root / name
            is_packages = (place / "pyvenv.cfg").exists() or place.name == _PACKAGES
            if not (is_packages or _NOT_BUILT.search(name) or matches(name, settings.shared)):
                self._watched.append(name)
                os.utime(self.root / name, (0, 0), follow_symlinks=False)

    @property
    def variables(self) -> dict[str, str]:
        """Those that lead into the working tree lead into the copy, as `PATH` and `PWD` may."""
        paths = [*self._own_packages, *installed_paths(self._repository.root, self.root)]
        root = str(self._repository.root)
        given = ((n, v) for n, v in os.environ.items() if root in v and not _OF_TOOLS.match(n))
        moved = {n: os.pathsep.join(map(self._moved, v.split(os.pathsep))) for n, v in given}
        return moved | {"PYTHONPATH": os.pathsep.join(paths)}

    @property
    def borrows(self) -> bool:
        return bool(self._watched)

    def borrowed(self) -> list[str]:
        """The ignored files that were used, and that the change may have built."""
        return [name for name in self._watched if self.was_read(name) is not False]

    def was_read(self, name: str) -> bool | None:
        """To read a file or follow a link sets its time of access. None if none is kept."""
        status = (self.root / name).lstat() if os.path.lexists(self.root / name) else None
        return not status or status.st_atime_ns > status.st_mtime_ns if self._keeps_times else None

    @property
    def _changed(self) -> list[str]:
        commit, root = self._version.commit, self._repository.root
        return (
            [str(p.relative_to(root)) for p in self._repository.changes(commit)] if commit else []
        )

    @property
    def _own_packages(self) -> list[str]:
        own = (path for path in self.root.iterdir() if not path.is_symlink())
        environments = (path for path in own if (path / "pyvenv.cfg").exists())
        found = [site for each in environments for site in each.glob("lib/*/site-packages")]
        return [str(path) for path in (self._scratch / "packages", *found) if path.is_dir()]

    @cached_property
    def _keeps_times(self) -> bool:
        (probe := self._scratch / "probe").symlink_to(self.root)
        os.utime(probe, (0, 0), follow_symlinks=False)
        return probe.exists() and probe.lstat().st_atime > 0

    def _moved(self, entry: str) -> str:
        if not Path(entry).is_relative_to(root := self._repository.root):
            return entry
        place = self.root / Path(entry).relative_to(root)
        return str(place) if os.path.realpath(place) == str(place) and place.exists() else entry

    def _borrow(self, name: str) -> bool:
        link = self.root / name
        if wanted := not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            self._link(self._repository.root / name)
        return wanted

    def _link(self, source: Path) -> None:
        """A workspace's packages are links in node_modules, and must lead into the copy."""
        root = self._repository.root
        link, target = self.root / source.relative_to(root), source.resolve()
        if source.is_symlink() and target.is_relative_to(root):
            link.symlink_to(self.root / target.relative_to(root))
        elif source.is_dir() and (source.name == _PACKAGES or source.name.startswith("@")):
            link.mkdir()
            for package in source.iterdir():
                if package.name not in _WRITTEN_BY_BUILDS:
                    self._link(package)
        else:
            link.symlink_to(source)
