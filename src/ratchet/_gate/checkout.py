"""A copy of the project as it is at a git ref. The working tree and its index are left alone."""

import fnmatch
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ratchet._errors import InputError
from ratchet._runner.sources import may_be_read

_PROSE = (".md", ".rst", ".png", ".jpg", ".svg", ".gif")


@dataclass(frozen=True, slots=True)
class Repository:
    root: Path
    commit: str

    @classmethod
    def at(cls, folder: Path, ref: str) -> "Repository":
        if not (root := _git(folder, "rev-parse", "--show-toplevel", check=False).rstrip("\n")):
            raise InputError(f"--base-ref needs a git repository, and {folder} is in none.")
        wanted = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        if not (commit := _git(folder, *wanted, check=False).strip()):
            raise InputError(
                f"git knows no commit {ref!r}. In CI, fetch it first: git fetch origin"
            )
        return cls(Path(root), commit)

    def holds(self, path: Path) -> bool:
        return bool(_git(self.root, "--literal-pathspecs", "ls-tree", self.commit, "--", str(path)))

    def changes(self, ignored: Sequence[str]) -> list[Path]:
        """The files that differ from the commit, less those that no run can depend on."""
        names = [
            *self._names("diff", "--name-only", "--no-renames", "-z", self.commit, "--"),
            *filter(self._has_content, self._names("ls-files", "-z", "-o", "--exclude-standard")),
        ]
        return [
            self.root / name
            for name in names
            if not any(fnmatch.fnmatch(name, pattern) for pattern in ignored)
            and self._matters(name)
        ]

    @contextmanager
    def copy(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="ratchet-") as scratch:
            tree = Path(scratch, "tree").resolve()
            tree.mkdir()
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            _git(self.root, "read-tree", self.commit, variables=index)
            _git(self.root, "checkout-index", "--all", f"--prefix={tree}/", variables=index)
            # What git ignores is in no commit, yet a run may need it: .env, node_modules, data.
            for name in self._names("ls-files", "-z", "-oi", "--exclude-standard", "--directory"):
                link = tree / name
                if link.parent.is_dir() and not os.path.lexists(link) and "__pycache__" not in name:
                    link.symlink_to(self.root / name)
            yield tree

    def import_path(self, tree: Path) -> str:
        """A PYTHONPATH on which a package installed from this repository is found in the copy."""
        given = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        inside = (Path(entry).resolve() for entry in (*given, *sys.path) if entry)
        moved = (tree / p.relative_to(self.root) for p in inside if p.is_relative_to(self.root))
        kept = [str(path) for path in moved if path.is_dir() and path.resolve() == path]
        return os.pathsep.join([*kept, *filter(None, given)])

    def _matters(self, name: str) -> bool:
        """Prose and pictures matter only where some other file names them or their folder."""
        path = Path(name)
        if not may_be_read(name) or path.suffix not in _PROSE:
            return may_be_read(name)
        words = [word for part in (path.stem, *path.parts[:-1]) for word in ("-e", part)]
        others = [f":!*{suffix}" for suffix in (*_PROSE, ".lock", "-lock.json")]
        search = ("grep", "-lIFz", "--untracked", *words, "--", *others)
        return any(map(may_be_read, self._names(*search, check=False)))

    def _has_content(self, name: str) -> bool:
        """An empty new file is often where this command's output is going."""
        return (self.root / name).lstat().st_size > 0

    def _names(self, *arguments: str, check: bool = True) -> list[str]:
        return _git(self.root, *arguments, check=check).split("\0")[:-1]


def _git(
    folder: Path, *arguments: str, check: bool = True, variables: dict[str, str] | None = None
) -> str:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            cwd=folder,
            env={**os.environ, **(variables or {})},
            capture_output=True,
        )
    except OSError as error:
        raise InputError(f"Cannot run git in {folder}: {error.strerror}.") from None
    if check and done.returncode:
        raise InputError(f"git {arguments[0]} failed: {' '.join(os.fsdecode(done.stderr).split())}")
    return os.fsdecode(done.stdout)
