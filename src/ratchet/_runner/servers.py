"""A promptfoo process for each version of the tree that a command runs."""

import json
import os
import re
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ratchet._errors import InputError
from ratchet._results.records import Row
from ratchet._runner import commands
from ratchet._runner.copies import Copy
from ratchet._runner.process import Inbox, Process, Workspace, check_config
from ratchet._runner.settings import ProjectSettings
from ratchet._runner.suite import Suite
from ratchet._runner.trees import Repository, Version, root_of

WORKING_TREE = Version()
PORT = ":$PORT"
"""Stands for a side's own port in what describes it, so that the sides can be told to be alike."""
_MOST_COPIES = 2
"""Patched ones: a revision and its parent. The one that has waited longest makes room."""


@dataclass(frozen=True, slots=True)
class _Server:
    process: Process
    config: Path
    described: Row
    copy: Copy | None
    cleanup: ExitStack


class Servers:
    def __init__(
        self, config: Path, workspace: Workspace, workers: int | None, flags: ProjectSettings
    ) -> None:
        check_config(config)
        self.inbox = Inbox()
        self._config, self._workspace, self._workers = config, workspace, workers
        self._own, self._flags = ProjectSettings.read(config), flags
        self._open: dict[Version, _Server] = {}
        self._copies = ExitStack()

    def suite(self, version: Version, mark: str = "") -> Suite:
        server = self._server(version)
        return Suite(version, server.config, server.described, mark, server.copy)

    def send(self, version: Version, **request: object) -> None:
        self._server(version).process.send(**request)

    def close(self, patient: bool) -> None:
        with self._copies, ExitStack() as every:
            for server in self._open.values():
                every.push(server.cleanup)
                every.callback(server.process.close, patient)

    def _server(self, version: Version) -> _Server:
        server = self._open.pop(version, None) or self._make_room(version)
        self._open[version] = server
        return server

    def _make_room(self, version: Version) -> _Server:
        """The server that has waited longest hands on its copy, and if it can, its process too."""
        patched = [each for each in self._open if each.parts]
        if not version.parts or len(patched) < _MOST_COPIES:
            return self._start(version)
        oldest = self._open.pop(patched[0])
        copy = oldest.copy
        assert copy
        if copy.is_reusable and version.needs_only_workers and patched[0].needs_only_workers:
            copy.become(version)
            oldest.process.send(restart=True)
            return oldest
        with oldest.cleanup:
            oldest.process.close(patient=True)
        if not copy.is_reusable:
            copy.remove()
            return self._start(version)
        copy.become(version)
        return self._start(version, copy)

    def _start(self, version: Version, copy: Copy | None = None) -> _Server:
        config, workspace = self._config, self._workspace
        settings, side = self._own.under(self._flags), "the working tree"
        with ExitStack() as cleanup:
            if version == WORKING_TREE:
                root = root_of(config.parent) if settings.prepare or settings.serve else Path()
                if settings.prepare:
                    commands.prepare(settings.prepare, root, workspace.variables, side)
            else:
                # It runs at the same place in its own tree, so that its labels are the same.
                repository = Repository.around(config.parent)
                if not copy:
                    self._copies.callback((copy := Copy(repository, version)).remove)
                root, cwd = copy.root, repository.place(workspace.cwd.resolve(), config.parent)
                config, cwd = (root / path.relative_to(repository.root) for path in (config, cwd))
                cwd.mkdir(parents=True, exist_ok=True)
                settings, side = self._of_copy(config), "the base" if version.commit else "a copy"
                copy.set_up(settings, side)
                workspace = Workspace(cwd, {**workspace.variables, **copy.variables})
            port = None
            if settings.serve:
                server = commands.serving(settings.serve, root, workspace.variables, side)
                port = cleanup.enter_context(server)
                workspace = replace(workspace, variables={**workspace.variables, "PORT": port})
            process = Process(config, workspace, self._workers)
            try:
                described = _described(process.open(self.inbox), settings, port)
                described |= _portable(described, config.parent, copy.root if copy else None)
                return _Server(process, config, described, copy, cleanup.pop_all())
            except BaseException:
                process.close(patient=False)
                raise

    def _of_copy(self, config: Path) -> ProjectSettings:
        """A change that adds `prepare` or `serve` has it serve the base too."""
        check_config(config)
        theirs = ProjectSettings.read(config)
        its_commands = ProjectSettings(theirs.prepare, theirs.serve)
        return self._own.held_to(theirs).under(its_commands).under(self._flags)


def _portable(described: Row, folder: Path, root: Path | None) -> Row:
    """promptfoo writes a file in full, and one above the config would differ between the sides."""
    text = json.dumps([described["tests"], described["config"]["extensions"]], ensure_ascii=False)
    above = rf'file://(?!{re.escape(str(folder))}/)(/[^"]+)'
    if not re.search(above, text):
        return {}
    top = root or root_of(folder)

    def relative(found: re.Match[str]) -> str:
        inside = Path(found[1]).is_relative_to(top)
        return f"file://{os.path.relpath(found[1], folder)}" if inside else found[0]

    tests, hooks = json.loads(re.sub(above, relative, text))
    return {"tests": tests, "config": described["config"] | {"extensions": hooks}}


def _described(described: Row, settings: ProjectSettings, port: str | None) -> dict[str, Any]:
    for name in ("prepare", "serve"):
        if described["settings"].get(name) and not getattr(settings, name):
            raise InputError(f"`{name}` is read only from a YAML or JSON config. Give --{name}.")
    if not port:
        return dict(described)
    prompts = json.loads(json.dumps(described["prompts"]).replace(f":{port}", PORT))
    return {**described, "prompts": prompts}
