"""A folder with `prompt.md`, `cases` to optimise on and `test` cases, as CSV or JSON Lines."""

import csv
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from labelled import agent

Row = dict[str, Any]
"""Has `id`, `message`, `equals` and, among the cases, `split`."""


@dataclass(frozen=True)
class Task:
    folder: Path

    @property
    def prompt(self) -> str:
        return (self.folder / "prompt.md").read_text()

    @property
    def function(self) -> str:
        """The agent's name."""
        return "route" if isinstance(self.rows("cases")[0]["equals"], str) else "extract"

    def rows(self, name: str) -> list[Row]:
        [path] = self.folder.glob(f"{name}.*")
        with path.open(newline="") as file:
            return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))

    def replies(self, prompt: str, rows: list[Row]) -> list[str]:
        answer = getattr(agent, self.function)
        return [answer(row["message"], prompt) for row in rows]

    def test_score(self, prompt: str) -> float:
        rows = self.rows("test")
        return fmean(map(is_right, self.replies(prompt, rows), rows))


def is_right(reply: str, row: Row) -> bool:
    """As promptfoo's `equals` has it."""
    if isinstance(row["equals"], str):
        return reply == row["equals"]
    with suppress(ValueError):
        return bool(json.loads(reply) == row["equals"])
    return False
