"""The columns and cases of a config that is open in promptfoo."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ratchet._errors import InputError
from ratchet._results.read import read_column, read_origin
from ratchet._results.records import Case, Column, Results
from ratchet._results.rows import Row, read_case, tell_apart
from ratchet._runner.process import Process

_DECISIVE = ("vars", "assert", "options", "provider", "threshold")


@dataclass(frozen=True, slots=True)
class Lane:
    """How to run a column."""

    process: Process
    steps: Mapping[Case, int]
    settings: str
    """A digest of the provider and its config."""
    computed: bool
    """Whether the prompt is a function."""
    text: str | None = None
    """What to send in place of the config's prompt."""

    def with_text(self, text: str) -> "Lane":
        if self.computed:
            raise InputError("This prompt is code, so its text cannot be replaced. Use a file.")
        return replace(self, text=text)


class Suite:
    def __init__(self, config: Path, process: Process, described: Row) -> None:
        if described["chained"]:
            raise InputError(
                "These cases depend on other runs (_conversation, storeOutputAs, select-best or "
                "max-score), so none can run alone. Use promptfoo eval, and judge what it saves."
            )
        self.folder = config.parent
        self.concurrency: int = described["concurrency"]
        self.origin = read_origin({**described["config"], "basePath": str(self.folder)})
        self.tests: dict[Case, Row] = {}
        """Each case as promptfoo would save it."""
        self.lanes: dict[Column, Lane] = {}
        self._by_id: dict[str, Row] = {}

        marked = ((test, described["marks"][index]) for index, test in described["tests"].items())
        tell_apart(marked, self.origin.folder)
        cases = {int(index): self._add(test) for index, test in described["tests"].items()}
        steps: dict[int, dict[Case, int]] = {}
        for step, (prompt, test) in enumerate(described["steps"]):
            steps.setdefault(prompt, {}).setdefault(cases[test], step)
        for index, prompt in enumerate(described["prompts"]):
            if index in steps:
                lane = Lane(
                    process, steps[index], self.digest(prompt["settings"]), prompt["computed"]
                )
                self.lanes[read_column(prompt, self.origin, self.lanes)] = lane

    @property
    def table(self) -> Results:
        """The columns without runs, for `find` and `label`."""
        return Results(dict.fromkeys(self.lanes, ()))

    def digest(self, value: Any) -> str:
        """The same wherever the project is."""
        text = json.dumps(value, sort_keys=True).replace(json.dumps(str(self.folder))[1:-1], "")
        return hashlib.sha256(text.encode()).hexdigest()[:20]

    def _add(self, test: Row) -> Case:
        case = read_case(test, self.origin.folder)
        first = self._by_id.setdefault(case.id, test)
        if any(first.get(part) != test.get(part) for part in _DECISIVE):
            raise InputError(f"Different cases share the id {case.name}. Give each a metadata.id.")
        self.tests.setdefault(case, test)
        return case
