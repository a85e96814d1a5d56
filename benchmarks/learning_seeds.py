"""Tic-tac-toe on the stand-in, over many seeds: what the rules reach, and what they save.

Usage: python benchmarks/learning_seeds.py [FIRST_SEED [SEEDS]]
"""

import sys
from statistics import mean

from measure import ROOT

sys.path.insert(0, str(ROOT / "agents"))

from ratchet._learn.report import bill
from ratchet.learning import Learned, learn
from tictactoe.learning import course


def last_run(learned: Learned) -> tuple[float, float]:
    """Calls and tokens for each game, learning included."""
    games = learned.runs[-1]
    spent = bill([talk for played in games for talk in played.talks])
    return spent.calls / len(games), (spent.tokens.total if spent.tokens else 0) / len(games)


def main(first: int = 100, seeds: int = 40) -> None:
    baseline = (ROOT / "agents/tictactoe/instructions/baseline.md").read_text(encoding="utf-8")
    figures: dict[str, list[float]] = {}
    for seed in range(first, first + seeds):
        rules = learn(course, baseline, memory="rules", seed=seed)
        lessons = learn(course, baseline, memory="lessons", seed=seed)
        alone = rules.runs[-1][-1].rules_alone or {}
        promoted = [event.episode for event in rules.session.events if event.kind == "promoted"]
        row = {
            "Rules alone: loss": alone["loss"],
            "Rules alone: win": alone["win"],
            "Rules": len(rules.rules),
            "Game of the last promotion": max(promoted),
            **dict(zip(("Calls, rules", "Tokens, rules"), last_run(rules), strict=True)),
            **dict(zip(("Calls, lessons", "Tokens, lessons"), last_run(lessons), strict=True)),
        }
        for name, figure in row.items():
            figures.setdefault(name, []).append(figure)
    print(
        f"Stand-in, not an LLM. Seeds {first} to {first + seeds - 1}. Spend is per game of run 3."
    )
    print(f"{'':28}{'Least':>10}{'Mean':>10}{'Most':>10}")
    for name, column in figures.items():
        print(f"{name:28}" + "".join(f"{f(column):10.4g}" for f in (min, mean, max)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
