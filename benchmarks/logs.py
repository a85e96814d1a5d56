"""How the time of `ratchet cases` grows with the log. No model is called.

python benchmarks/logs.py
"""

import json
import time
from itertools import accumulate
from pathlib import Path
from random import Random
from string import ascii_lowercase
from tempfile import TemporaryDirectory

from ratchet._logs.command import draft_cases
from ratchet._terminal import table

SIZES = (1_000, 10_000, 100_000)


def write_log(path: Path, size: int) -> None:
    """Common words are very common, and every other message nearly repeats an earlier one."""
    luck = Random(0)
    words = ["".join(luck.choices(ascii_lowercase, k=6)) for _ in range(5_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    asked: list[list[str]] = []
    with path.open("w") as file:
        for number in range(size):
            fresh = luck.choices(words, cum_weights=weights, k=15)
            asked.append([*luck.choice(asked)[1:], fresh[0]] if number % 2 else fresh)
            call = {"id": "1", "function": {"name": "look", "arguments": '{"id": 1}'}}
            messages = [
                {"role": "user", "content": " ".join(asked[-1])},
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "1", "content": "Found."},
                {"role": "assistant", "content": " ".join(fresh)},
            ]
            print(json.dumps({"messages": messages, "rating": luck.randint(1, 5)}), file=file)


def row(size: int) -> list[str]:
    with TemporaryDirectory() as scratch:
        write_log(log := Path(scratch, "log.jsonl"), size)
        start = time.process_time()
        list(map(json.loads, log.read_text().splitlines()))
        parsed = time.process_time()
        report = draft_cases([log], Path(scratch, "cases.yaml"), 50, None)
        taken = time.process_time() - parsed
    figures = f"{taken:.1f}", f"{1000 * taken / size:.2f}", f"{taken / (parsed - start):.1f}"
    return [f"{size:,}", f"{report.groups:,}", *figures]


if __name__ == "__main__":
    headings = ("Conversations", "Groups", "CPU seconds", "Per 1,000", "Times json.loads")
    print(table(headings, list(map(row, SIZES))))
