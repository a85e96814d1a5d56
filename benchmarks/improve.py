"""`ratchet improve` beside GEPA, on scripted worlds: the true pass rate reached, against runs.

python benchmarks/improve.py
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from improving import peer_gepa
from improving.ours import Scripted
from improving.worlds import START, WORLDS, World
from measure import ROOT
from ratchet._terminal import table

SEEDS = range(30)  # The loop was tuned on seeds from 1000.
BUDGETS = (125, 250, 500, 1000, 2000)
PLOT = ROOT / "docs" / "images" / "improve.svg"


@dataclass(frozen=True)
class Point:
    """Means over the seeds."""

    runs: float
    rate: float
    error: float
    """The standard error of the rate."""
    note: str

    @classmethod
    def of(cls, world: World, results: Sequence[tuple[int, str]], note: str) -> "Point":
        rates = [world.true_rate(prompt) for _, prompt in results]
        runs = fmean(runs for runs, _ in results)
        return cls(runs, fmean(rates), stdev(rates) / len(rates) ** 0.5, note)

    def cells(self) -> list[str]:
        return [f"{self.runs:,.0f}", f"{self.rate:.3f} ± {self.error:.3f}", self.note]


Curve = dict[int, Point]


def ours(world: World, budget: int) -> Point:
    """A finalist that is not confirmed counts as the starting prompt."""
    results, calls = [], []
    for seed in SEEDS:
        lab = Scripted(world, seed, budget)
        ending = lab.improve()
        results.append((lab.runs, ending.finalist.text if ending.confirmed else START))
        calls.append(lab.revisions)
    written = sum(prompt != START for _, prompt in results)
    return Point.of(world, results, f"{written} written, {fmean(calls):.0f} reviser calls")


def gepa(world: World, setting: peer_gepa.Setting) -> Curve:
    results = [peer_gepa.optimise(world, seed, setting, BUDGETS) for seed in SEEDS]
    return {b: Point.of(world, [each[b] for each in results], str(setting)) for b in BUDGETS}


def curves(world: World) -> dict[str, Curve]:
    """GEPA's best setting is picked for each budget with hindsight, on these very seeds."""
    tried = {setting: gepa(world, setting) for setting in peer_gepa.SETTINGS}
    best = {b: max((c[b] for c in tried.values()), key=lambda point: point.rate) for b in BUDGETS}
    return {
        "ratchet improve": {budget: ours(world, budget) for budget in BUDGETS},
        "GEPA, best setting": best,
        "GEPA, defaults": tried[peer_gepa.DEFAULTS],
    }


def report(world: World, found: dict[str, Curve]) -> None:
    mine, best, defaults = found.values()
    targets = [(f"Best at {b:,}", best[b], b // 2) for b in (500, 1000, 2000)]
    rows = [
        [name, *peer.cells(), f"{cap:,}", *mine[cap].cells(), _verdict(mine[cap], peer)]
        for name, peer, cap in (*targets, ("Defaults at 2,000", defaults[2000], 250))
    ]
    headings = ("GEPA", "Runs", "Pass rate", "Setting", "Our cap", "Runs", "Pass rate", "", "")
    print(f"\n{world.name} (scripted), from {world.true_rate(START):.3f}")
    print(table(headings, rows), flush=True)


def _verdict(mine: Point, peer: Point) -> str:
    return "reached" if mine.rate >= peer.rate else "MISSED"


def plot(found: dict[World, dict[str, Curve]]) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ratchet"})
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    figure.suptitle(f"Scripted agent and reviser, not an LLM. Means of {len(SEEDS)} seeds ± 1 s.e.")
    for index, (world, lines) in enumerate(found.items(), 1):
        axes = figure.add_subplot(1, len(found), index)
        for (label, curve), marker in zip(lines.items(), "os^", strict=True):
            runs, rates, errors = zip(
                *((p.runs, p.rate, p.error) for p in curve.values()), strict=True
            )
            axes.errorbar(runs, rates, errors, label=label, marker=marker, markersize=4)
        axes.axhline(world.true_rate(START), color="grey", linestyle=":", label="Starting prompt")
        axes.set(title=world.name, xlabel="Runs, confirmation included", xscale="log")
        axes.set_xticks(BUDGETS, [f"{budget:,}" for budget in BUDGETS])
        axes.minorticks_off()
    figure.axes[0].set_ylabel("True pass rate of the result")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    PLOT.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(PLOT, metadata={"Date": None})


if __name__ == "__main__":
    everything = {}
    for each in WORLDS:
        everything[each] = curves(each)
        report(each, everything[each])
    plot(everything)
