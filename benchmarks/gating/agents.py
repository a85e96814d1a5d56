"""An agent here is a pass rate for each case."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TypeAlias

from ratchet._gate.clearing import Record, decide_by_record
from ratchet._gate.decide import Decision, decide
from ratchet._gate.rules import Criteria
from ratchet._statistics.pairs import Pair, Sample

Rates: TypeAlias = Sequence[float]

REFERENCE = [0.98] * 40 + [0.6] * 10
SAMPLES = Sample(False), Sample(True)
LOCK_RUNS = 5


@dataclass(frozen=True)
class Result:
    decision: Decision
    runs: int
    base_runs: dict[str, list[Sample]]


@dataclass(frozen=True)
class Lock:
    rates: Rates
    runs: dict[str, list[Sample]]

    @classmethod
    def of(cls, rates: Rates, chance: Random) -> "Lock":
        tries = ([SAMPLES[chance.random() < rate] for _ in range(LOCK_RUNS)] for rate in rates)
        return cls(rates, {str(case): runs for case, runs in enumerate(tries)})


def gate(
    base: Rates, candidate: Rates, chance: Random, rule: Criteria, lock: Lock | None = None
) -> Result:
    """The base is the lock's own commit if it is the very list that the lock measured."""
    cases, sides, runs = [str(n) for n in range(len(base))], [base, candidate], 0
    base_runs: dict[str, list[Sample]] = defaultdict(list)

    def solo(side: int, wanted: Sequence[str]) -> list[Sample]:
        nonlocal runs
        runs += len(wanted)
        samples = [SAMPLES[chance.random() < sides[side][int(case)]] for case in wanted]
        for case, sample in zip(() if side else wanted, samples, strict=False):
            base_runs[case].append(sample)
        return samples

    def draw(wanted: Sequence[str]) -> list[Pair]:
        return list(zip(solo(0, wanted), solo(1, wanted), strict=True))

    if not lock:
        return Result(decide(cases, draw, rule), runs, base_runs)
    current = lock.rates is base

    def level(shared: Criteria) -> Decision:
        sides[0] = lock.rates
        return decide(cases, draw, shared, wary=True)

    record = Record(lock.runs, cases if current else ())
    return Result(
        decide_by_record(cases, record, solo, draw, rule, None if current else level),
        runs,
        base_runs,
    )


def read_changes(path: Path) -> dict[str, Rates]:
    """From the columns system, case, passes and tries."""
    systems: dict[str, dict[str, float]] = defaultdict(dict)
    with path.open(newline="") as file:
        for line in csv.DictReader(file):
            systems[line["system"]][line["case"]] = int(line["passes"]) / int(line["tries"])
    return {name: [cases[case] for case in sorted(cases)] for name, cases in systems.items()}
