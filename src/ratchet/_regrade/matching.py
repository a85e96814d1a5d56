"""Finds a saved run's case in today's config, where its checks may have changed."""

import json
from collections import defaultdict

from ratchet._results.records import Case, Column
from ratchet._results.rows import TWIN
from ratchet._runner.suite import Suite


class Matcher:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._by_input: dict[str, list[Case]] = defaultdict(list)
        for case in suite.tests:
            self._by_input[self._key(case, str(suite.folder))].append(case)

    def find(self, column: Column, saved: Case) -> tuple[Column, Case] | None:
        """None where the case is gone, or its input is no longer what the run was given."""
        alike = self._by_input.get(self._key(saved, column.origin.folder), [])
        for narrowed in (
            [case for case in alike if case.id == saved.id],
            [case for case in alike if case.description == saved.description],
            [case for case in alike if _tags(case) == _tags(saved)],
            alike,
        ):
            if len(narrowed) == 1:
                (case,) = narrowed
                columns = [c for c, lane in self._suite.lanes.items() if case in lane.steps]
                # The version may be gone too. Any column that runs the case has its checks.
                return max(columns, key=lambda other: other.prompt == column.prompt), case
        return None

    @staticmethod
    def _key(case: Case, folder: str) -> str:
        text = json.dumps([case.metadata.get("id"), case.input], sort_keys=True)
        return text.replace(f"file://{json.dumps(folder)[1:-1]}/", "file://")


def _tags(case: Case) -> dict[str, object]:
    return {**case.metadata, TWIN: None}
