"""A config that is open in promptfoo, with the details that a runner has no use for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ratchet._errors import InputError
from ratchet._models.idle import IDLE
from ratchet._own.provider import Setup
from ratchet._results.records import Case, Column
from ratchet._results.rows import Row, read_case
from ratchet._runner.process import Inbox, Place, Process
from ratchet._runner.replay import Replayer
from ratchet._runner.suite import Suite

_MISSING_KEY = re.compile(r"Missing ([A-Z][A-Z0-9_]+) \(")
_SCRIPT = re.compile(r"(?:file://|python:)(?P<path>.+\.py)(?::(?P<function>\w+))?")


@dataclass(frozen=True, slots=True)
class Provider:
    id: str
    config: Mapping[str, Any]
    folder: Path

    @property
    def script(self) -> tuple[Path, str] | None:
        """The file and the function of a Python provider."""
        if not (found := _SCRIPT.fullmatch(self.id)):
            return None
        named = found["function"] not in (None, "default")
        return self.folder / found["path"], found["function"] if named else "call_api"

    @property
    def setup(self) -> Setup | None:
        """Where `ratchet init` wrote it."""
        ours = self.script and {"agent", "root", "instructions"} <= self.config.keys()
        return Setup.of(self.folder, self.config) if ours else None


@dataclass(frozen=True, slots=True)
class Opened:
    replayer: Replayer
    providers: Mapping[Column, Provider]
    groups: Sequence[Sequence[Case]]
    """The cases of each agent, with their repeats, which a suite drops."""
    chained: bool
    """Whether some cases depend on other runs."""
    missing_keys: Sequence[str]

    @property
    def suite(self) -> Suite:
        return self.replayer.suite


@contextmanager
def open_config(config: Path) -> Iterator[Opened]:
    """promptfoo stops at a missing key. No provider is to be called, so any text will do for it."""
    missing: list[str] = []
    with ExitStack() as cleanup:
        while True:
            inbox = Inbox()
            place = Place(variables=dict.fromkeys(missing, "unused"))
            process = Process(config, place.with_model(IDLE))
            cleanup.callback(process.close, patient=False)
            try:
                described = process.open(inbox)
                break
            except InputError:
                if not (more := {*_MISSING_KEY.findall(process.log())} - {*missing}):
                    raise
                missing += sorted(more)
        suite = Suite(config, process, {**described, "chained": False})
        tests: dict[int, list[int]] = {}
        for prompt, test in described["steps"]:
            tests.setdefault(prompt, []).append(test)
        providers = [_provider(described["prompts"][index], config) for index in sorted(tests)]
        groups = [
            [read_case(described["tests"][str(test)], str(config.parent)) for test in group]
            for group in dict.fromkeys(map(tuple, tests.values()))
        ]
        by_column = dict(zip(suite.lanes, providers, strict=True))
        yield Opened(Replayer(suite, inbox), by_column, groups, described["chained"], missing)


def _provider(prompt: Row, config: Path) -> Provider:
    saved = prompt["settings"][0]
    return Provider(saved["id"], saved.get("config") or {}, config.parent)
