"""Learns Connect Four on the stand-in, and plays the rules alone on games that learning never saw.

Where no rule applies, the move is random. No model has a part in these games.
"""

import sys
from random import Random

from measure import ROOT

sys.path.insert(0, str(ROOT / "agents"))

from connect4 import learner, referee
from connect4.board import Board
from connect4.learning import course
from ratchet._rules.sandbox import first_ruling
from ratchet._terminal import table
from ratchet._versions import split_rules
from ratchet.learning import learn

SESSIONS = range(100, 105)
GAMES = range(500_000, 500_300)


def losses(version: str, games: range = GAMES) -> int:
    rules, chance = split_rules(version)[1], Random(0)

    def choose(board: Board, refused: int | None) -> int:
        ruling = first_ruling(rules, learner.position(board)) if rules else None
        return int(ruling.answer) if ruling else chance.choice(board.columns())

    return sum(referee.play(choose, seed)[0] in ("loss", "forfeit") for seed in games)


def main() -> None:
    start = (ROOT / "agents/connect4/instructions/baseline.md").read_text(encoding="utf-8")
    rows = [["Random play", "0", str(losses(start))]]
    for seed in SESSIONS:
        learned = learn(course, start, seed=seed)
        rows.append([f"Seed {seed}", str(len(learned.rules)), str(losses(learned.version))])
    print(table(("Player", "Rules", f"Lost of {len(GAMES)}"), rows))


if __name__ == "__main__":
    main()
