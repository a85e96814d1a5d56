"""Guards on real transcripts: the verifier on two known checks, and the search on unseen tasks.

python benchmarks/airline_guards.py RUNS.jsonl

The file holds tau-bench's airline conversations, each with `task`, `passed` and `messages`.
"""

import sys
from collections.abc import Callable, Collection, Sequence
from dataclasses import astuple
from pathlib import Path
from random import Random

import numpy as np

from ratchet._guards.replay import recordings, replay
from ratchet._guards.search import search
from ratchet._learn.logged import as_runs, counts, divide, stopped_by
from ratchet._logs.conversations import read_log
from ratchet._results.records import Run
from ratchet._rules.source import Rule, read_rule
from ratchet._terminal import table

Learner = Callable[[Sequence[Run]], list[Rule]]

TRAINING_TASKS = 30
SPLITS = 20
CHECKS = (
    '''def one_certificate(call, steps):
    """A booking takes at most one certificate."""
    if call["name"] == "book_reservation":
        ways = [way["payment_id"] for way in call["arguments"]["payment_methods"]]
        if len([way for way in ways if way.startswith("certificate")]) > 1:
            return "Use one certificate."''',
    '''def cancel_in_time(call, steps):
    """An uninsured economy booking can be cancelled for one day."""
    for step in steps if call["name"] == "cancel_reservation" else []:
        booking = step.get("result")
        if isinstance(booking, dict) and "cabin" in booking:
            is_it = booking["reservation_id"] == call["arguments"]["reservation_id"]
            is_bound = booking["cabin"] != "business" and booking["insurance"] == "no"
            if is_it and is_bound and booking["created_at"] < "2024-05-14T15":
                return "It is too late to cancel."''',
)


def verified(runs: Sequence[Run]) -> list[Rule]:
    """By the search, on all of these runs."""
    return [each.guard for each in search(recordings(runs))]


def written(runs: Sequence[Run]) -> list[Rule]:
    """By `ratchet learn --runs-from`, which holds some of them out to test the guards on."""
    training, held_out = divide(runs)
    tested = replay(verified(training), recordings(held_out))
    return [each.guard for each in tested if not each.does_harm]


def row(runs: Sequence[Run], learn: Learner, splits: Sequence[Collection[str]]) -> list[str]:
    """The failed and the passing runs of the other tasks that the guards would have stopped."""
    stopped, unseen = [], []
    for training in splits:
        guards = learn([run for run in runs if run.case.id in training])
        others = [run for run in runs if run.case.id not in training]
        stopped.append(astuple(stopped_by(replay(guards, recordings(others), whole=True))))
        unseen.append(astuple(counts(others)))
    totals = zip(np.sum(stopped, axis=0), np.sum(unseen, axis=0), strict=True)
    return [f"{count} of {of} ({count / of:.1%})" for count, of in totals]


def main(path: Path) -> None:
    runs = as_runs([logged for read in read_log(path) if (logged := read())])
    for each in replay([read_rule(c, "parent") for c in CHECKS], recordings(runs), whole=True):
        print(f"{each.guard.name}: {stopped_by([each])}. {each.objection or 'Accepted.'}")
    tasks = list(dict.fromkeys(run.case.id for run in runs))
    shuffled = [Random(seed).sample(tasks, TRAINING_TASKS) for seed in range(SPLITS)]
    splits = {"the first tasks": [tasks[:TRAINING_TASKS]], f"{SPLITS} random splits": shuffled}
    rows = [
        [f"{learn.__name__}, from {name}", *row(runs, learn, training)]
        for name, training in splits.items()
        for learn in (verified, written)
    ]
    print(table(("Guards", "Failed runs stopped", "Passing runs stopped"), rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
