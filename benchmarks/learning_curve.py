"""Draws the learning curve of tic-tac-toe from reports saved by `ratchet learn --json`.

Usage: python benchmarks/learning_curve.py OUT.png REPORT.json...
"""

import json
import sys
from itertools import accumulate
from pathlib import Path

from matplotlib.figure import Figure

COLOURS = {"none": "#777777", "append": "#cc79a7", "lessons": "#e69f00", "rules": "#0072b2"}


def main(out: str, *paths: str) -> None:
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    losses, tokens, alone = figure.subplots(1, 3)
    for path in paths:
        report = json.loads(Path(path).read_bytes())
        memory, episodes = report["setup"]["memory"], report["episodes"]
        games = [each["number"] for each in episodes]
        lost = accumulate(int(each["result"] == "loss") for each in episodes)
        spent = accumulate(each["spend"]["tokens"] / 1000 for each in episodes)
        losses.plot(games, list(lost), label=memory, color=COLOURS[memory])
        tokens.plot(games, list(spent), color=COLOURS[memory])
        for result, style in (("loss", "-"), ("win", "--")) if memory == "rules" else ():
            odds = [each["rules_alone"][result] for each in episodes]
            alone.plot(games, odds, style, label=result, color=COLOURS[memory])
        figure.suptitle(
            f"Tic-tac-toe on {report['setup']['model']}, seed {report['setup']['seed']}"
        )
    losses.set(title="Losses so far")
    tokens.set(title="Tokens so far, in thousands")
    alone.set(title="Exact odds of the rules alone")
    for axes in (losses, tokens, alone):
        axes.set(xlabel="Game", xticks=range(0, 37, 12))
        axes.spines[["top", "right"]].set_visible(False)
    losses.legend(frameon=False)
    alone.legend(frameon=False)
    figure.savefig(out, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
