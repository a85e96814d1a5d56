"""A promptfoo process for each version of the tree that a command runs."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ratchet._results.records import Row
from ratchet._runner.process import Inbox, Process, Workspace
from ratchet._runner.suite import Suite
from ratchet._runner.trees import Repository, Version

WORKING_TREE = Version()
_MOST_COPIES = 3
"""Each process takes about 350 MB, so the one that has waited longest is closed."""


@dataclass(frozen=True, slots=True)
class _Server:
    process: Process
    config: Path
    described: Row
    cleanup: ExitStack


class Servers:
    def __init__(self, config: Path, workspace: Workspace, workers: int | None) -> None:
        self.inbox = Inbox()
        self._config, self._workspace, self._workers = config, workspace, workers
        self._open: dict[Version, _Server] = {}

    def suite(self, version: Version, mark: str = "") -> Suite:
        server = self._server(version)
        return Suite(version, server.config, server.described, mark)

    def send(self, version: Version, **request: object) -> None:
        self._server(version).process.send(**request)

    def close(self, patient: bool) -> None:
        with ExitStack() as every:
            for server in self._open.values():
                every.push(server.cleanup)
                every.callback(server.process.close, patient)

    def _server(self, version: Version) -> _Server:
        server = self._open.pop(version, None) or self._start(version)
        self._open[version] = server
        if len(copies := [each for each in self._open if each != WORKING_TREE]) > _MOST_COPIES:
            with (oldest := self._open.pop(copies[0])).cleanup:
                oldest.process.close(patient=True)
        return server

    def _start(self, version: Version) -> _Server:
        config, workspace = self._config, self._workspace
        with ExitStack() as cleanup:
            if version != WORKING_TREE:
                # It runs at the same place in its own tree, so that its labels are the same.
                repository = Repository.around(config.parent)
                tree = cleanup.enter_context(repository.copy(version))
                cwd = repository.place(workspace.cwd.resolve(), config.parent)
                config, cwd = (tree / path.relative_to(repository.root) for path in (config, cwd))
                cwd.mkdir(parents=True, exist_ok=True)
                workspace = Workspace(cwd, {**workspace.variables, **repository.import_path(tree)})
            process = Process(config, workspace, self._workers)
            try:
                return _Server(process, config, process.open(self.inbox), cleanup.pop_all())
            except BaseException:
                process.close(patient=False)
                raise
