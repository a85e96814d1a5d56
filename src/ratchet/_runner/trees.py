"""Copies of the project, each at one version. The working tree and its index are left alone."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ratchet._errors import InputError
from ratchet._files import digest

_SUBMODULE = "160000"
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
"""git sets these for a hook, and they would lead every command to the hook's own place."""


@dataclass(frozen=True, slots=True)
class Version:
    """A tree with some of its files replaced."""

    commit: str | None = None
    """None is the working tree."""
    parts: tuple[tuple[Path, str], ...] = ()
    """Each file's place in the working tree, and its text."""

    @property
    def id(self) -> str:
        return digest(ascii([self.commit, [(path.name, text) for path, text in self.parts]]))


@dataclass(frozen=True, slots=True)
class Repository:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository":
        root = _git(folder, "rev-parse", "--show-toplevel").rstrip("\n")
        return cls(Path(root))

    def commit(self, ref: str) -> str:
        """Where HEAD left the ref. What was merged since then is not this change's doing."""
        wanted = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        if not (commit := _git(self.root, *wanted, check=False).strip()):
            raise InputError(
                f"git knows no commit {ref!r}. In CI, fetch it first: git fetch origin"
            )
        return _git(self.root, "merge-base", "HEAD", commit, check=False).strip() or commit

    def holds(self, commit: str, path: Path) -> bool:
        return bool(_git(self.root, "--literal-pathspecs", "ls-tree", commit, "--", str(path)))

    def place(self, *folders: Path) -> Path:
        """The first of the folders that is inside."""
        return next(folder for folder in folders if folder.is_relative_to(self.root))

    def changes(self, commit: str) -> list[Path]:
        """The files that differ from the commit."""
        names = [
            *self._names("diff", "--name-only", "--no-renames", "-z", commit, "--"),
            *filter(self._has_content, self._names("ls-files", "-z", "-o", "--exclude-standard")),
        ]
        return [self.root / name for name in names]

    @contextmanager
    def copy(self, version: Version) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="ratchet-") as scratch:
            tree = Path(scratch, "tree").resolve()
            tree.mkdir()
            if version.commit:
                self._check_out(version.commit, tree)
            else:
                for name in files_of(self.root):
                    self._copy(self.root / name, tree / name)
            for path, text in version.parts:
                part = tree / path.relative_to(self.root)
                part.parent.mkdir(parents=True, exist_ok=True)
                part.unlink(missing_ok=True)
                part.write_bytes(text.encode())
            # What git ignores is in no commit, yet a run may need it: .env, node_modules, data.
            for name in self._names("ls-files", "-z", "-oi", "--exclude-standard", "--directory"):
                link = tree / name
                if link.parent.is_dir() and not os.path.lexists(link) and "__pycache__" not in name:
                    self._link(self.root / name, tree)
            yield tree

    def import_path(self, tree: Path) -> dict[str, str]:
        """A PYTHONPATH on which what was installed from this repository is found in `tree`."""
        given = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
        added = [] if tree == self.root else given + sys.path
        inside = (Path(entry).resolve() for entry in added + _installed_folders() if entry)
        moved = (tree / p.relative_to(self.root) for p in inside if p.is_relative_to(self.root))
        kept = [str(path) for path in moved if path.is_dir() and path.resolve() == path]
        return {"PYTHONPATH": os.pathsep.join([*kept, *given])}

    def _check_out(self, commit: str, tree: Path) -> None:
        """With each submodule that the working tree has, at the commit that it had then."""
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            _git(self.root, "read-tree", commit, variables=index)
            _git(self.root, "checkout-index", "--all", f"--prefix={tree}/", variables=index)
        for entry in self._names("ls-tree", "-r", "-z", commit):
            details, _, name = entry.partition("\t")
            if details.startswith(_SUBMODULE) and (self.root / name / ".git").exists():
                Repository(self.root / name)._check_out(details.split()[2], tree / name)

    @staticmethod
    def _copy(source: Path, copy: Path) -> None:
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink() or source.is_file():
            shutil.copy2(source, copy, follow_symlinks=False)
        elif source.is_dir():  # A submodule.
            shutil.copytree(source, copy, symlinks=True)

    def _link(self, source: Path, tree: Path) -> None:
        """A workspace's packages are links in node_modules, and must lead into the copy."""
        link, target = tree / source.relative_to(self.root), source.resolve()
        if source.is_symlink() and target.is_relative_to(self.root):
            link.symlink_to(tree / target.relative_to(self.root))
        elif source.is_dir() and (source.name == "node_modules" or source.name.startswith("@")):
            link.mkdir()
            for package in source.iterdir():
                self._link(package, tree)
        else:
            link.symlink_to(source)

    def _has_content(self, name: str) -> bool:
        """An empty new file is often where this command's output is going."""
        return (self.root / name).lstat().st_size > 0

    def _names(self, *arguments: str) -> list[str]:
        return _git(self.root, *arguments).split("\0")[:-1]


def files_of(folder: Path) -> Iterator[str]:
    """The whole repository, as the agent's code may be anywhere in it. Without one, the folder."""
    listed = subprocess.run(
        "git check-ignore -q . || git ls-files -z --cached --others --exclude-standard :/",
        shell=True,
        cwd=folder,
        env=_environment(),
        capture_output=True,
    )
    if listed.stdout:
        yield from os.fsdecode(listed.stdout).split("\0")[:-1]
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


def _installed_folders() -> list[str]:
    """Where the packages that were installed from a folder have their source."""
    origins = (json.loads(each.read_text("direct_url.json") or "{}") for each in distributions())
    urls = (urlsplit(origin.get("url", "")) for origin in origins)
    return [unquote(url.path) + end for url in urls if url.scheme == "file" for end in ("/src", "")]


def _git(
    folder: Path, *arguments: str, check: bool = True, variables: dict[str, str] | None = None
) -> str:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            cwd=folder,
            env=_environment() | (variables or {}),
            capture_output=True,
        )
    except OSError as error:
        raise InputError(f"Cannot run git in {folder}: {error.strerror}.") from None
    if check and done.returncode:
        raise InputError(f"git {arguments[0]} failed: {' '.join(os.fsdecode(done.stderr).split())}")
    return os.fsdecode(done.stdout)


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
