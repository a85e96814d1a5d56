"""Files runs in the store under all that they depend on, and finds them again."""

import json
from collections import Counter
from dataclasses import dataclass

from ratchet._files import digest
from ratchet._results.identity import steady, unmarked
from ratchet._results.records import HIDDEN, Case, Column, Row
from ratchet._runner import upgrade
from ratchet._runner.sources import OF_CHECKS, OF_JUDGES, Snapshot, changes
from ratchet._runner.store import Store
from ratchet._runner.suite import Target
from ratchet._runner.writes import SOURCES, written_by_runs
from ratchet._secrets import holds_secret
from ratchet._terminal import say

_ERROR = 2
GRADE = ("success", "failureReason", "error", "gradingResult", "judgeCost")
_OF_CHECKS = (*OF_CHECKS, "description")


@dataclass(frozen=True, slots=True)
class Keys:
    reply: str
    grade: str
    lendable: bool
    """Not where a server answers, since nothing here shows that it has changed."""


@dataclass(frozen=True, slots=True)
class Entry:
    number: int
    row: Row
    graded: bool
    """Whether it has a grade by the checks as they are now."""


class Ledger:
    def __init__(self, store: Store, agent: Snapshot, checks: Snapshot) -> None:
        self._store = store
        self._checks = checks
        self._asked: Counter[str] = Counter()
        self._has_old_runs = bool(store.notes(upgrade.OLD_RUNS))
        earlier = store.notes(SOURCES)
        written = written_by_runs(store)
        same = next((each for each in earlier if not any(changes(each, agent, written))), None)
        if same is None:
            if earlier:
                changed = next(changes(earlier[-1], agent, written))
                say(f"Starting afresh, because {changed} has changed.")
            same = store.add(SOURCES, agent).body
        self.sources = digest(json.dumps(same, sort_keys=True))

    def keys(self, column: Column, target: Target, case: Case, sample: int) -> Keys:
        """For one more run. No label is part of them."""
        suite, test = target.suite, steady(target.suite.tests[case])
        options = {k: v for k, v in (test.get("options") or {}).items() if k not in OF_JUDGES}
        given = {k: v for k, v in test.items() if k not in _OF_CHECKS} | {"options": options}
        # What promptfoo hides can be told apart only by the files that it came from.
        hidden = self._checks if HIDDEN in str(test) else None
        graders = {k: v for k, v in self._checks.items() if k.startswith("assertions/")}
        asked = suite.digest(
            [self.sources, suite.version.id, column.text, target.settings, given, hidden]
        )
        self._asked[asked] += 1
        grade = suite.digest([test, graders, target.checks.get(case)])
        keys = Keys(f"{asked}/{self._asked[asked]}", grade, lendable=not target.is_server)
        if self._has_old_runs:
            old = suite.digest([column.prompt, column.text, target.old_settings, unmarked(test)])
            for row in upgrade.take(self._store, f"{old}/{sample}"):
                self.add(keys, row, regradable=False)
        return keys

    def find(self, keys: Keys) -> list[Entry]:
        """The tries that were made at this run before the command started."""
        entries = []
        for stored in self._store.find(keys.reply):
            grade = self._store.grade(stored.id, keys.grade)
            if grade or stored.body["regradable"]:
                entries.append(Entry(stored.id, stored.body["row"] | (grade or {}), bool(grade)))
        return entries

    def add(self, keys: Keys, row: Row, regradable: bool) -> None:
        """A reply from which a secret was taken is no longer the one that a check should see."""
        response = row["response"]
        whole = response.get("output") is not None and row.get("failureReason") != _ERROR
        regradable = regradable and whole and not holds_secret(json.dumps(response))
        reply = {"row": {k: v for k, v in row.items() if k not in GRADE}, "regradable": regradable}
        with self._store.together():
            self.add_grade(self._store.add(keys.reply, reply, keys.lendable).id, keys, row)

    def add_grade(self, number: int, keys: Keys, row: Row) -> None:
        self._store.add_grade(number, keys.grade, {k: row[k] for k in GRADE if k in row})
