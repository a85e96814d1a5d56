"""A copy of the project as it is at a git ref. The working tree and its index are left alone."""

import fnmatch
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from urllib.parse import unquote, urlsplit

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
        """The files that differ from the commit."""
        names = [
            *self._names("diff", "--name-only", "--no-renames", "-z", self.commit, "--"),
            *filter(self._has_content, self._names("ls-files", "-z", "-o", "--exclude-standard")),
        ]
        return [
            self.root / name
            for name in names
            if not any(fnmatch.fnmatch(name, pattern) for pattern in ignored)
        ]

    def matters(self, file: Path) -> bool:
        """Whether code may read it. For prose or a picture, code must name it or its folder."""
        path = file.relative_to(self.root)
        if not (readable := may_be_read(str(path))) or path.suffix not in _PROSE:
            return readable
        words = [word for part in (path.stem, *path.parts[:-1]) for word in ("-e", part)]
        others = [f":!*{suffix}" for suffix in (*_PROSE, ".lock", "-lock.json")]
        search = ("grep", "-lIFz", "--untracked", *words, "--", *others)
        return any(map(may_be_read, self._names(*search, check=False)))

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

    def _names(self, *arguments: str, check: bool = True) -> list[str]:
        return _git(self.root, *arguments, check=check).split("\0")[:-1]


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
            env={**os.environ, **(variables or {})},
            capture_output=True,
        )
    except OSError as error:
        raise InputError(f"Cannot run git in {folder}: {error.strerror}.") from None
    if check and done.returncode:
        raise InputError(f"git {arguments[0]} failed: {' '.join(os.fsdecode(done.stderr).split())}")
    return os.fsdecode(done.stdout)
