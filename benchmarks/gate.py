"""How often the gate is right, and at what cost, on simulated agents. No model is called.

python benchmarks/gate.py [--gates N] [--trials FILE.csv]

The file holds repeated trials of real agents, with the columns system, task, trial and passed.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean
from typing import TypeAlias

from gating.agents import REFERENCE, SAMPLES, Rates, gate
from gating.tables import heading, row, share
from ratchet._gate.decide import Decision, judge
from ratchet._gate.rules import Criteria
from ratchet._statistics.pairs import Outcomes

Tries: TypeAlias = Sequence[Sequence[bool]]
"""Each case's outcomes."""

REAL_FALLS = (
    ("t2-claude-opus-4-6", "t2-claude-opus-4-6-max"),
    ("cc-claude-opus-4-7", "cc-claude-opus-4-6"),
    ("oc-gpt-5.4", "oc-gpt-5.4-old"),
)
FIXED_REPEATS = 8


def simulated() -> Iterator[tuple[str, Rates, Rates]]:
    yield "Reference, unchanged", REFERENCE, REFERENCE
    yield "One solid case broken", REFERENCE, [0.02, *REFERENCE[1:]]
    yield "One broken, another fixed", [*REFERENCE[:-1], 0.02], [0.02, *REFERENCE[1:-1], 0.98]
    yield "Every case down by 0.10", REFERENCE, [rate - 0.1 for rate in REFERENCE]
    for size in (5, 20, 1000):
        rates = [0.98] * (size * 4 // 5) + [0.6] * (size // 5)
        yield f"{size:,} cases, unchanged", rates, rates
    yield "50 coin flips, unchanged", [0.5] * 50, [0.5] * 50
    steady = [1] * 45 + [0] * 5
    yield "Deterministic, unchanged", steady, steady
    for size in (5, 50, 1000):
        yield f"Deterministic, 1 of {size:,} broken", [1] * size, [0] + [1] * (size - 1)


def on_saved(base: Tries, candidate: Tries) -> Decision:
    before, after = (
        {str(case): [SAMPLES[passed] for passed in tries] for case, tries in enumerate(side)}
        for side in (base, candidate)
    )
    return judge(Outcomes(before, after), Criteria())


def tried(rates: Rates, repeats: int, chance: Random) -> Tries:
    return [[chance.random() < rate for _ in range(repeats)] for rate in rates]


def compare_gates(name: str, base: Rates, candidate: Rates, gates: int) -> None:
    chance = Random(name)
    ours = [gate(base, candidate, chance, Criteria()) for _ in range(gates)]
    fall = fmean(base) - fmean(candidate)
    passed = [r.decision.could_miss or 0 for r in ours if r.decision.outcome == "pass"]
    understated = sum(fall > could_miss + 1e-9 for could_miss in passed)
    once = [(tried(base, 1, chance), tried(candidate, 1, chance)) for _ in range(gates)]
    repeated = (
        on_saved(tried(base, FIXED_REPEATS, chance), tried(candidate, FIXED_REPEATS, chance))
        for _ in range(gates)
    )
    row(
        name,
        share([r.decision.outcome == "blocked" for r in ours]),
        f"{len(passed) / gates:.1%}",
        f"{fmean(r.runs for r in ours):,.0f}",
        f"{understated / gates:.1%}",
        share([sum(map(sum, after)) < sum(map(sum, before)) for before, after in once]),
        share([any(b > a for (b,), (a,) in zip(*pair, strict=True)) for pair in once]),
        share([decision.outcome == "blocked" for decision in repeated]),
        f"{2 * FIXED_REPEATS * len(base):,}",
    )


def read_trials(path: Path) -> dict[str, Tries]:
    systems: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    with path.open(newline="") as file:
        for line in csv.DictReader(file):
            systems[line["system"]][line["task"]].append(line["passed"] == "1")
    return {name: [tasks[task] for task in sorted(tasks)] for name, tasks in systems.items()}


def real_saved(systems: dict[str, Tries], gates: int) -> None:
    """Unchanged is two disjoint sets of one system's tries. A fall is each system's own tries."""
    chance = Random("saved")

    def picked(system: str, count: int) -> Tries:
        return [chance.sample(tries, count) for tries in systems[system]]

    def split(system: str) -> Decision:
        four = picked(system, 4)
        return on_saved([tries[:2] for tries in four], [tries[2:] for tries in four])

    def outcomes(name: str, decisions: Iterable[Decision]) -> None:
        found = [decision.outcome for decision in decisions]
        row(name, *(share([o == kind for o in found]) for kind in ("blocked", "inconclusive")))

    heading("Saved trials", "Blocked", "Inconclusive")
    for system in systems:
        outcomes(f"{system}, unchanged, 2 tries each", (split(system) for _ in range(gates)))
    for (base, candidate), count in product(REAL_FALLS, (3, 5)):
        falls = (on_saved(picked(base, count), picked(candidate, count)) for _ in range(gates))
        outcomes(f"{base} to {candidate}, {count} tries each", falls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gates", type=int, default=300)
    parser.add_argument("--trials", type=Path)
    options = parser.parse_args()
    systems = read_trials(options.trials) if options.trials else {}
    rates = {name: [fmean(tries) for tries in tasks] for name, tasks in systems.items()}

    ours = ("Blocked", "Passed", "Runs", "Passed, and understated the fall")
    others = ("Pass count fell", "A case newly fails", f"{FIXED_REPEATS} repeats", "Their runs")
    heading("Suite", *ours, *others)
    for name, base, candidate in simulated():
        compare_gates(name, base, candidate, options.gates)
    if systems:
        for name in systems:
            compare_gates(f"{name}, unchanged", rates[name], rates[name], options.gates)
        for before, after in REAL_FALLS:
            compare_gates(f"{before} to {after}", rates[before], rates[after], options.gates)
        real_saved(systems, options.gates)

    heading("Reference suite, `--rule adopt`", "Adopted", "Runs")
    for gain in (0, 0.1, 0.2):
        chance, lower = Random(gain), [rate - gain for rate in REFERENCE]
        found = [gate(lower, REFERENCE, chance, Criteria(True)) for _ in range(options.gates)]
        adopted = share([result.decision.outcome == "pass" for result in found])
        row(f"Every case up by {gain:.2f}", adopted, f"{fmean(r.runs for r in found):,.0f}")


if __name__ == "__main__":
    main()
