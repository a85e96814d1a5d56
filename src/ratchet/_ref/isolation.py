"""Whether the change reaches the candidate, and only the candidate.

Where both sides may have the change, or neither, they look alike whatever harm it does.
"""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ratchet._gate.rules import Finding
from ratchet._results.records import Column
from ratchet._runner.sources import CODE
from ratchet._runner.suite import Suite, Target
from ratchet._runner.trees import Repository
from ratchet._terminal import listing

_OF_A_MODEL = re.compile(r"/v1\b|:11434\b|PORT")
_SENDS_PROMPT = re.compile(r'\{\{[^}]*\bprompt\b|file://|transformRequest|"instructions"|"webhook')
_WHEREABOUTS = re.compile(
    r"PATH$|PWD$|^_$|^(GITHUB|GATE|CI|npm|INIT|PROMPTFOO|PYTEST|VSCODE|DIRENV|UV|PIP)_"
)
"""Variables in which a shell or a tool notes where it is."""
_SERVE = (
    "Set metadata.ratchet.serve to the command that starts the server on $PORT, and put "
    "{{env.PORT}} in its URL. If the server does not read them, give --ignore for those files."
)


@dataclass(frozen=True)
class Isolation:
    repository: Repository
    then: Suite
    others: Sequence[str]
    """The changed files that the loaded suite does not show."""

    def before_runs(self, changed: Sequence[Path]) -> Finding | None:
        assert self.then.copy
        if stale := self.then.copy.stale_packages:
            return _doubt(
                f"{listing(stale)} changed, and both sides would run on the same installed "
                "packages. Set metadata.ratchet.prepare to the command that installs them."
            )
        if path := self._named_in_full(changed):
            return _doubt(f"The base reads {path} from the working tree. Use a relative path.")
        return None

    def of_server(self, base: Column, candidate: Column, target: Target) -> Finding | None:
        described = json.dumps(target.provider)
        if not target.is_server or "$PORT" in described:
            return None
        files = list(self.others)
        if base.text != candidate.text and not _SENDS_PROMPT.search(described):
            files.append(candidate.prompt)
        reason = f"Both sides call one server, and these changed: {listing(files)}. {_SERVE}"
        return _doubt(reason) if files else None

    def during_runs(self) -> Finding | None:
        assert self.then.copy
        if not (used := self.then.copy.borrowed()):
            return None
        return _doubt(
            f"The base uses {listing(used)} from the working tree, as git ignores it. If that is "
            "built from the repository, set metadata.ratchet.prepare to the command that builds "
            "it. If not, give --shared for it, and list it under metadata.ratchet.shared."
        )

    @property
    def needs_runs(self) -> bool:
        """Whether only runs of the base can show that it is apart."""
        return bool(self.then.copy and (self.then.copy.borrows or (self.others and self._callers)))

    def after_runs(self) -> Finding | None:
        """An agent may itself call a server that the repository holds."""
        copy = self.then.copy
        if not (copy and self.others) or all(copy.was_read(n) is False for n in self._callers):
            return None
        if not (files := [name for name in self.others if not copy.was_read(name)]):
            return None
        return _doubt(f"The agent calls a local server, and never reads {listing(files)}. {_SERVE}")

    @cached_property
    def _callers(self) -> list[str]:
        """The files that name a server on this machine, other than a model's."""
        commit = self.then.version.commit or ""
        found = self.repository.mentions(commit, "://localhost:", "://127.0.0.1:", "://0.0.0.0:")
        return [name for name, line in found if CODE.search(name) and not _OF_A_MODEL.search(line)]

    def _named_in_full(self, changed: Sequence[Path]) -> str | None:
        """A full path leads both sides to the same file."""
        root, commit = self.repository.root, self.then.version.commit or ""
        variables = {**os.environ, **(self.then.copy.variables if self.then.copy else {})}
        folders = {root, Path.cwd(), self.then.folder}
        lines = [
            *(line for _, line in self.repository.mentions(commit, f"{root}/")),
            *(_text(f / ".env") for f in folders),
        ]
        lines += [value for name, value in variables.items() if not _WHEREABOUTS.search(name)]
        named = {
            m[0] for line in lines for m in re.finditer(rf"{re.escape(str(root))}/[\w./-]+", line)
        }
        reached = (name for name in sorted(named) for p in changed if p.is_relative_to(name))
        return next(reached, None)


def _text(path: Path) -> str:
    return path.read_text(errors="replace") if path.is_file() else ""


def _doubt(reason: str) -> Finding:
    return Finding("inconclusive", reason, lasting=True)
