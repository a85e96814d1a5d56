"""The columns and cases of a config, as promptfoo has loaded it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ratchet._errors import InputError
from ratchet._files import digest
from ratchet._results.identity import hints_of, read_case, set_aside, tell_apart
from ratchet._results.read import read_column, read_origin
from ratchet._results.records import Case, Column, Results, Row
from ratchet._runner.copies import Copy
from ratchet._runner.settings import ProjectSettings
from ratchet._runner.trees import Version

_DECISIVE = ("vars", "assert", "options", "provider", "threshold")
_SERVER = re.compile(r'"(id|agent)": "(https?|wss?|webhook|websocket)\b')
_SCRIPT = re.compile(r"(?:file://|python:)(?P<path>.+\.py)(?::(?P<function>\w+))?")


@dataclass(frozen=True, slots=True)
class Target:
    """How to run a column."""

    suite: "Suite"
    steps: Mapping[Case, int]
    """The number by which promptfoo knows each case under this column."""
    provider: Row
    """Its `id` and `config`."""
    settings: str
    """A digest of all that the provider is set up with."""
    old_settings: str
    """The same, as the journals of format 1 have it."""
    computed: bool
    """Whether the prompt is a function."""
    text: str | None = None
    """What to send in place of the config's prompt."""
    checks: Mapping[Case, Sequence[int]] = field(default_factory=dict)
    """The places of the assertions that grade a case, where not all of them do."""

    @property
    def is_server(self) -> bool:
        """Whether the agent answers at a URL."""
        return bool(_SERVER.search(json.dumps(self.provider)))

    @property
    def script(self) -> tuple[Path, str] | None:
        """The file and the function of a Python provider."""
        if not (found := _SCRIPT.fullmatch(self.provider["id"])):
            return None
        named = found["function"] not in (None, "default")
        return self.suite.folder / found["path"], found["function"] if named else "call_api"


class Suite:
    def __init__(
        self, version: Version, config: Path, described: Row, mark: str, copy: Copy | None
    ) -> None:
        """`mark` ends the labels of its columns."""
        self.copy = copy
        self.version, self.config, self.folder = version, config, config.parent
        self.concurrency: int = described["concurrency"]
        self.chained: bool = described["chained"]
        """Whether some cases depend on other runs."""
        self.traced: bool = described["traced"]
        self.settings = ProjectSettings.of(described["settings"], config)
        self.metadata: list[str] = described["metadata"]
        """The names in the config's own, which promptfoo copies into every case."""
        self.hooks: list[str] = described["config"]["extensions"]
        self.providers: list[Row] = described["config"]["providers"]
        """As the config lists them. A check may name one as its judge."""
        self.environment: str = described["environment"]
        """A digest of the config's `env`, which may choose the judge."""
        self.transforms = sorted({prompt["settings"][1] for prompt in described["prompts"]})
        """Of the providers."""
        self.is_plain: bool = described["plain"]
        """Whether it has no hook, no filter and no transform of a provider."""
        self.origin = read_origin({**described["config"], "basePath": str(self.folder)})
        self.tests: dict[Case, Row] = {}
        """Each case as promptfoo would save it."""
        self.targets: dict[Column, Target] = {}
        self.groups: list[list[Case]] = []
        """The cases of each agent, with any that the config repeats."""
        self._by_id: dict[str, Row] = {}

        set_aside(described["tests"].values(), described["config"])
        marked = ((test, described["marks"][index]) for index, test in described["tests"].items())
        tell_apart(marked, self.origin.folder)
        hints = hints_of(tests := described["tests"])
        cases = {int(at): self._add(test, hints.get(at, "")) for at, test in tests.items()}
        planned: dict[int, list[tuple[Case, int]]] = {}
        for step, (prompt, test) in enumerate(described["steps"]):
            planned.setdefault(prompt, []).append((cases[test], step))
        for index, steps in sorted(planned.items()):
            prompt, first = described["prompts"][index], dict[Case, int]()
            for case, step in steps:
                first.setdefault(case, step)
            column = read_column(prompt, self.origin, self.targets, mark)
            saved, *rest = prompt["settings"]
            provider: Row = {name: value for name, value in saved.items() if value}
            # promptfoo adds the folder, or hides it if it is long enough to look like a secret.
            options = {k: v for k, v in provider.get("config", {}).items() if k != "basePath"}
            provider = {**provider, "config": options}
            digests = self.digest([provider, *rest]), self.digest(prompt["settings"])
            self.targets[column] = Target(self, first, provider, *digests, prompt["computed"])
            if (group := [case for case, _ in steps]) not in self.groups:
                self.groups.append(group)

    @property
    def table(self) -> Results:
        """The columns without runs, for `find` and `label`."""
        return Results(dict.fromkeys(self.targets, ()))

    def check_independent(self) -> None:
        if self.chained:
            raise InputError(
                "These cases depend on other runs (_conversation, storeOutputAs, select-best or "
                "max-score), so none can run alone. Use promptfoo eval, and judge what it saves."
            )

    def named_providers(self, value: object) -> list[Row]:
        """Those of the config whose label is given as a `provider` somewhere in the value."""
        text = json.dumps(value)
        return [
            p for p in self.providers if f'"provider": {json.dumps(p.get("label") or "")}' in text
        ]

    def digest(self, value: Any) -> str:
        """The same wherever the project is."""
        text = json.dumps(value, sort_keys=True)
        return digest(text.replace(json.dumps(str(self.folder))[1:-1], ""))[:20]

    def _add(self, test: Row, hint: str) -> Case:
        case = read_case(test, self.origin.folder, hint)
        first = self._by_id.setdefault(case.id, test)
        if any(first.get(part) != test.get(part) for part in _DECISIVE):
            raise InputError(f"Different cases share the id {case.name}. Give each a metadata.id.")
        self.tests.setdefault(case, test)
        return case
