"""The gate on recordings of real changes, with and without a lock, and blame. No model is called.

python benchmarks/gate_changes.py OUTCOMES.csv [--gates N]

The file has the columns system, case, passes and tries. A case is replayed at its recorded rate.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import fmean

from gating.agents import REFERENCE, Lock, Rates, Result, gate, read_changes
from gating.tables import heading, row, share
from ratchet._gate import blame
from ratchet._gate.rules import Criteria

GPT_3, GPT_4 = "crux/gpt-3.5-turbo-0613", "crux/gpt-4-0613"
IMPROVEMENTS = {
    "GPT-3.5, step by step (tuned on)": (f"{GPT_3}_temp0.2", f"{GPT_3}+cot_temp0.2"),
    "GPT-4, step by step": (f"{GPT_4}_temp0.2", f"{GPT_4}+cot_temp0.2"),
    "GPT-3.5 to GPT-4": (f"{GPT_3}_temp0.2", f"{GPT_4}_temp0.2"),
    "Airline, five revisions": ("airline/seed", "airline/cand_0007"),
}
NEUTRAL = {
    "GPT-4 step by step, warmer": (f"{GPT_4}+cot_temp0.2", f"{GPT_4}+cot_temp0.8"),
    "GPT-4, cooler": (f"{GPT_4}_temp0.8", f"{GPT_4}_temp0.2"),
}
SUITE = 100
MODES = ("No lock", "Lock at the base", "Lock before the base", "No lock, second push")


def changes(systems: dict[str, Rates]) -> Iterator[tuple[str, Rates, Rates, float]]:
    for name, (before, after) in IMPROVEMENTS.items():
        yield name, systems[before], systems[after], 0
    for name, (before, after) in IMPROVEMENTS.items():
        yield f"Backwards: {name}", systems[after], systems[before], 0
    for name, (before, after) in NEUTRAL.items():
        yield f"{name}, `--margin 5`", systems[before], systems[after], 0.05
    for name in (f"{GPT_4}_temp0.2", f"{GPT_4}+cot_temp0.8", "airline/cand_0007"):
        yield f"Unchanged: `{name}`", systems[name], systems[name], 0
    solid = REFERENCE[1:-1]
    yield "Unchanged: the reference (tuned on, as are those below)", REFERENCE, REFERENCE, 0
    yield "One solid case broken", REFERENCE, [0.02, *REFERENCE[1:]], 0
    yield "One broken, and one mended", [0.98, *solid, 0.02], [0.02, *solid, 0.98], 0
    yield "Three of 50 fall by half", REFERENCE, [*[0.49] * 3, *REFERENCE[3:]], 0
    yield "Every case down 0.10", REFERENCE, [rate - 0.1 for rate in REFERENCE], 0


def one(before: Rates, after: Rates, margin: float, mode: str, chance: Random) -> Result:
    """Only a large system's suite is drawn anew each time."""
    cases = chance.sample(range(len(before)), min(SUITE, len(before)))
    base, candidate = [before[n] for n in cases], [after[n] for n in cases]
    lock = None
    if mode == MODES[3]:
        lock = Lock(base, gate(base, base, chance, Criteria()).base_runs)
    elif mode != MODES[0]:
        lock = Lock.of(base if mode == MODES[1] else [*base], chance)
    return gate(base, candidate, chance, Criteria(margin=margin), lock)


def points_lost(locked: bool, chance: Random) -> float:
    """Over ten changes, each of which takes 3 points from every case if it is merged."""
    rates: Rates = REFERENCE
    lock = Lock.of(rates, chance) if locked else None
    for _ in range(10):
        lower = [rate - 0.03 for rate in rates]
        if gate(rates, lower, chance, Criteria(), lock).decision.outcome == "pass":
            rates = lower
    return 100 * (fmean(REFERENCE) - fmean(rates))


def blamed(good: float, bad: float, chance: Random) -> tuple[bool, bool, int]:
    """Whether the bad hunk of 20 alone was named, whether another was, and the runs.

    The search is told the rates as nine runs of each version showed them.
    """
    culprit, runs = chance.randrange(20), 0

    def passes(applied: frozenset[int]) -> bool:
        nonlocal runs
        runs += 1
        return chance.random() < (bad if culprit in applied else good)

    rates = None
    while not rates:
        rates = blame.rates(*([chance.random() < rate for _ in range(9)] for rate in (good, bad)))
    _, found = blame.find(20, passes, rates, blame.MOST_RUNS)
    return found == [culprit], bool({*found} - {culprit}), runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outcomes", type=Path)
    parser.add_argument("--gates", type=int, default=500)
    options = parser.parse_args()
    gates = range(options.gates)

    heading("Blocked; runs for each case", *MODES)
    for name, before, after, margin in changes(read_changes(options.outcomes)):
        cells, chance = [], Random(name)
        for mode in MODES:
            found = [one(before, after, margin, mode, chance) for _ in gates]
            runs = fmean(result.runs for result in found) / min(SUITE, len(before))
            cells.append(f"{share([r.decision.outcome != 'pass' for r in found])}; {runs:.2f}")
        row(name, *cells)

    heading("Ten changes of 3 points", "Points lost")
    for name, locked in (("No lock", False), ("A lock", True)):
        chance = Random(name)
        row(name, f"{fmean(points_lost(locked, chance) for _ in gates[::5]):.1f}")

    heading("One bad hunk in 20", "Named, and no other", "Another named", "Mean runs")
    for good, bad in ((1, 0), (0.9, 0.1), (0.8, 0.1), (0.98, 0.49)):
        chance = Random(good)
        right, wrong, made = zip(*(blamed(good, bad, chance) for _ in gates), strict=True)
        row(
            f"It takes the case from {good} to {bad}",
            share(right),
            share(wrong),
            f"{fmean(made):.0f}",
        )


if __name__ == "__main__":
    main()
