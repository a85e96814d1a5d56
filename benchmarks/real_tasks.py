"""`ratchet improve` beside GEPA, with one real model as agent and reviser, on labelled tasks.

python benchmarks/real_tasks.py MODEL TASK... --keep FOLDER

MODEL is a name on the Chat Completions server at OPENAI_BASE_URL. A hosted one is paid for. Each
result is scored on the task's test cases, which no optimiser sees.
"""

import argparse
import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from labelled import ours, peer_gepa
from labelled.task import Task
from ratchet._terminal import table

OPTIMISERS = ("ratchet", "gepa", "gepa-tuned")


def rows(options: argparse.Namespace) -> Iterator[list[str]]:
    for path, name, seed in product(options.tasks, options.optimisers, options.seeds):
        task, budget = Task(path), options.max_runs
        if name == "ratchet":
            folder = options.keep / f"{path.name}-{seed}-{budget}"
            reviser = f"openai:chat:{options.model}"
            prompt, runs, calls = ours.optimise(task, seed, budget, reviser, folder)
        else:
            setting = peer_gepa.DEFAULTS if name == "gepa" else peer_gepa.TUNED
            prompt, runs, calls = peer_gepa.optimise(task, seed, budget, setting)
        before, after = task.test_score(task.prompt), task.test_score(prompt)
        changed = "yes" if prompt != task.prompt else "no"
        figures = f"{before:.3f}", f"{after:.3f}", f"{100 * (after - before):+.1f}"
        yield [f"{path.name}, {name}", str(seed), changed, *figures, str(runs), str(calls)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("tasks", nargs="+", type=Path)
    parser.add_argument("--keep", type=Path, required=True, help="For replies and projects.")
    parser.add_argument("--optimisers", nargs="+", choices=OPTIMISERS, default=OPTIMISERS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--max-runs", type=int, default=400, help="0 is improve's default.")
    options = parser.parse_args()
    (replies := options.keep.resolve() / "replies").mkdir(parents=True, exist_ok=True)
    os.environ.update(TASK_MODEL=options.model, TASK_REPLIES=str(replies))
    headings = ("Task", "Seed", "Changed", "Before", "After", "Points", "Runs", "Reviser calls")
    print(table(headings, list(rows(options))))


if __name__ == "__main__":
    main()
