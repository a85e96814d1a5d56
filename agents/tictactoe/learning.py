"""The study's protocol: three runs of 12 games."""

from ratchet.learning import Course, Mistake
from tictactoe import checker, referee, standin
from tictactoe.referee import Setup
from tictactoe.verifier import ExactVerifier

GAMES = 12
_FIRST_SEED = 1_000
"""Past those of the promptfoo suite, so that it judges a version on games it never played."""


def games(seed: int, run: int) -> list[Setup]:
    first = _FIRST_SEED * (seed + 1) + GAMES * (run - 1)
    return [Setup(seed=first + game) for game in range(GAMES)]


def probes(mistake: Mistake) -> list[Setup]:
    """The position turned and mirrored, so that to remember the right cell is not enough."""
    board = mistake.task["board"]
    return [Setup(board=board[::-1]), Setup(board=board[6:] + board[3:6] + board[:3])]


course = Course(
    agent=referee.run,
    check=checker.check,
    tasks=games,
    probes=probes,
    results=("win", "draw", "loss"),
    verifier=ExactVerifier(),
    standin=standin.player,
)
