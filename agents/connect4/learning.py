"""The protocol of the tic-tac-toe study, on the harder game: three rounds of 12 games."""

from connect4 import checker, referee, standin
from connect4.board import COLUMNS
from connect4.referee import Setup
from connect4.verifier import SampledVerifier
from ratchet.learning import Course, Mistake

GAMES = 12
_FIRST_SEED = 1_000
"""Past those of the promptfoo suite, so that it judges a version on games it never played."""


def games(seed: int, run: int) -> list[Setup]:
    first = _FIRST_SEED * (seed + 1) + GAMES * (run - 1)
    return [Setup(seed=first + game) for game in range(GAMES)]


def probes(mistake: Mistake) -> list[Setup]:
    """The position and its mirror image, so that to remember the right column is not enough."""
    mirrored = "".join(str(COLUMNS - 1 - int(column)) for column in mistake.task["after"])
    return [Setup(after=mirrored), mistake.task]


course = Course(
    agent=referee.run,
    check=checker.check,
    tasks=games,
    probes=probes,
    results=("win", "draw", "loss"),
    verifier=SampledVerifier(),
    standin=standin.player,
)
