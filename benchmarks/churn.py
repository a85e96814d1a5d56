"""How often `improve` writes a version, where every edit reshuffles a fifth of the cases.

The agent is scripted and deterministic. python benchmarks/churn.py
"""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from improving.ours import Scripted
from improving.worlds import CHURN, CHURN_AND_GAIN
from ratchet._cli.improving import DEFAULT_RUNS
from ratchet._terminal import table

SEEDS = range(200)  # The loop was tuned on seeds from 1000, with 300 cases.
SIZES = ((150, DEFAULT_RUNS), (300, DEFAULT_RUNS), (450, 1_000))
"""Cases, a third of them held out, and runs."""


def rows() -> Iterator[list[str]]:
    for world in (CHURN, CHURN_AND_GAIN):
        for cases, budget in SIZES:
            labs = [Scripted(replace(world, cases=cases), seed, budget) for seed in SEEDS]
            written = fmean(lab.improve().confirmed for lab in labs)
            runs = fmean(lab.runs for lab in labs)
            yield [world.name, str(cases), f"{budget:,}", f"{written:.1%}", f"{runs:,.0f}"]


if __name__ == "__main__":
    print(table(("Scripted", "Cases", "Budget", "Wrote a version", "Mean runs"), list(rows())))
