"""The project's git repository, and its versions. The working tree and the index are left alone."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote, urlsplit

from ratchet._errors import InputError
from ratchet._files import digest

Parts: TypeAlias = tuple[tuple[Path, str | None], ...]
"""Each file's place in the working tree, and its text. None takes the file away."""

_SUBMODULE = "160000"
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
"""git sets these for a hook, and they would lead every command to the hook's own place."""


@dataclass(frozen=True, slots=True)
class Version:
    """A tree with some of its files replaced."""

    commit: str | None = None
    """None is the working tree."""
    parts: Parts = ()
    is_reworded: bool = False
    """Whether the parts change nothing but text that a model reads."""

    @property
    def needs_only_workers(self) -> bool:
        """Whether new Python workers are enough for it, in a promptfoo that has the config open."""
        return self.is_reworded and all(path.suffix == ".py" for path, _ in self.parts)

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
        """The files that differ from the commit, or from a tree that `keep_working_tree` made."""
        if self.has(commit):
            return self.differences(commit, self.keep_working_tree())
        names = [
            *self._names("diff", "--name-only", "--no-renames", "-z", commit, "--"),
            *filter(self._is_no_output, self._names("ls-files", "-z", "-o", "--exclude-standard")),
        ]
        return [self.root / name for name in names]

    def import_path(self) -> dict[str, str]:
        return {"PYTHONPATH": os.pathsep.join(installed_paths(self.root, self.root))}

    def ignored(self) -> list[str]:
        """The files and the whole folders that git ignores."""
        names = self._names("ls-files", "-z", "-oi", "--exclude-standard", "--directory")
        # git also lists a folder that holds nothing else, and then all that it holds.
        folders = {parent for name in names for parent in Path(name).parents}
        whole = {Path(name).parent for name in names if name.endswith("/.gitignore")}
        folders -= whole
        outer = (name for name in names if whole.isdisjoint(Path(name).parents))
        return [n for n in outer if Path(n) not in folders and "__pycache__" not in n]

    def text(self, commit: str, path: Path) -> str | None:
        """A file as it was. Bytes that are not UTF-8 come back whole when `write` writes them."""
        with suppress(InputError):
            return _git(self.root, "cat-file", "blob", f"{commit}:{path.relative_to(self.root)}")
        return None

    def log(self, path: Path, start: str = "HEAD") -> list[tuple[str, ...]]:
        """The hash, the date and the subject of each commit that changed a file, newest first."""
        command = ("--literal-pathspecs", "log", "--format=%H %cs %s", start, "--", str(path))
        lines = _git(self.root, *command, check=False).split("\n")[:-1]
        return [tuple(line.split(" ", 2)) for line in lines]

    def differences(self, one: str, other: str) -> list[Path]:
        names = self._names("diff", "--name-only", "--no-renames", "-z", one, other, "--")
        return [self.root / name for name in names]

    def mentions(self, commit: str, *texts: str) -> list[tuple[str, str]]:
        """The file and the line of each place in the commit that holds one of the texts."""
        wanted = (word for text in texts for word in ("-e", text))
        lines = _git(self.root, "grep", "-IFz", *wanted, commit, check=False).split("\n")[:-1]
        found = (line.removeprefix(f"{commit}:").partition("\0") for line in lines)
        return [(name, line) for name, _, line in found]

    def keep_working_tree(self) -> str:
        """Store it as a tree that no branch names. git removes such a one after some weeks."""
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            _git(self.root, "read-tree", "HEAD", variables=index, check=False)
            _git(self.root, "add", "--all", variables=index)
            return _git(self.root, "write-tree", variables=index).strip()

    def has(self, tree: str) -> bool:
        return _git(self.root, "cat-file", "-t", tree, check=False).strip() == "tree"

    def write(self, version: Version, tree: Path) -> None:
        tree.mkdir()
        if version.commit:
            self._check_out(version.commit, tree)
        else:
            for name in files_of(self.root):
                self._copy(self.root / name, tree / name)
        for link in [path for path in tree.rglob("*") if path.is_symlink()]:
            if (target := link.readlink()).is_relative_to(self.root):  # It would leave the copy.
                link.unlink()
                link.symlink_to(tree / target.relative_to(self.root))
        self.patch(tree, version.parts)

    def patch(self, tree: Path, parts: Parts, earlier: Parts = ()) -> None:
        """The `earlier` parts go back to how the working tree has them."""
        for path, _ in earlier:
            (part := tree / path.relative_to(self.root)).unlink(missing_ok=True)
            self._copy(path, part)
        for path, text in parts:
            part = tree / path.relative_to(self.root)
            part.parent.mkdir(parents=True, exist_ok=True)
            mode = part.stat().st_mode if part.is_file() else 0o755
            part.unlink(missing_ok=True)
            if text is not None:
                part.write_bytes(os.fsencode(text))
                part.chmod(mode)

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

    def _is_no_output(self, name: str) -> bool:
        """A new file may be where this command's own output is going."""
        status = (self.root / name).lstat()
        return not any(os.path.samestat(status, os.fstat(stream)) for stream in (1, 2))

    def _names(self, *arguments: str) -> list[str]:
        return _git(self.root, *arguments).split("\0")[:-1]


def root_of(folder: Path) -> Path:
    """Of the repository, or outside git the folder itself."""
    with suppress(InputError):
        return Repository.around(folder).root
    return folder


def is_in_git(folder: Path) -> bool:
    with suppress(InputError):
        return bool(Repository.around(folder))
    return False


def installed_paths(root: Path, tree: Path) -> list[str]:
    """A PYTHONPATH on which what was installed from the repository is found in `tree`."""
    given = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    added = [] if tree == root else given + sys.path
    inside = (Path(entry).resolve() for entry in added + _installed_folders(root) if entry)
    moved = (tree / path.relative_to(root) for path in inside if path.is_relative_to(root))
    return [*(str(path) for path in moved if path.is_dir() and path.resolve() == path), *given]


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


def _installed_folders(root: Path) -> list[str]:
    """Where the packages that were installed from a folder have their source.

    The agent may run in another environment than Ratchet does.
    """
    environments = [
        path.parent for path in (*root.glob("*/pyvenv.cfg"), *root.glob("*/*/pyvenv.cfg"))
    ]
    environments += Path(os.environ.get("PROMPTFOO_PYTHON", "")).parents[1:2]
    sites = [str(site) for each in environments for site in each.glob("lib/*/site-packages")]
    installed = distributions(path=[*sys.path, *sites])
    origins = (json.loads(each.read_text("direct_url.json") or "{}") for each in installed)
    urls = (urlsplit(origin.get("url", "")) for origin in origins)
    places = (Path(unquote(url.path)) for url in urls if url.scheme == "file")
    # A wheel that was built in the repository lies in `dist`, beside its source.
    sources = (p.parent.parent if p.parent.name == "dist" else p for p in places)
    return [str(source / end) for source in sources for end in ("src", "")]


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
