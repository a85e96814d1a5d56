"""How often each optimiser claims a better prompt where none exists. The agent is a coin.

python benchmarks/false_gains.py
"""

from collections.abc import Callable, Iterator
from statistics import fmean

from improving import peer_gepa, peer_promptfoo
from improving.ours import Scripted
from improving.worlds import NO_GAIN, START
from ratchet._cli.improving import DEFAULT_RUNS
from ratchet._terminal import table

Optimiser = Callable[[int], tuple[bool, int]]
"""From a seed, whether it claimed a gain and the runs that it made."""


def ours(budget: int) -> Optimiser:
    def claims(seed: int) -> tuple[bool, int]:
        lab = Scripted(NO_GAIN, seed, budget)
        return lab.improve().confirmed, lab.runs

    return claims


def gepa(seed: int) -> tuple[bool, int]:
    runs, prompt = peer_gepa.optimise(NO_GAIN, seed, peer_gepa.DEFAULTS, [2000])[2000]
    return prompt != START, runs


def rows() -> Iterator[list[str]]:
    for name, optimiser, loops in (
        ("ratchet improve, 250 runs", ours(250), 500),
        (f"ratchet improve, {DEFAULT_RUNS} runs", ours(DEFAULT_RUNS), 500),
        ("GEPA, defaults, 2,000 runs", gepa, 30),
        ("promptfoo optimize", peer_promptfoo.claims_a_gain, 30),
    ):
        claims, runs = zip(*map(optimiser, range(loops)), strict=True)
        yield [name, f"{sum(claims)} of {loops}", f"{fmean(claims):.1%}", f"{fmean(runs):,.0f}"]


if __name__ == "__main__":
    print(table(("Scripted", "Claimed a gain", "Share", "Mean runs"), list(rows())))
