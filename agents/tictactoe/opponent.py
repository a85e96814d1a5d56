"""X: minimax with ties to the lowest cell, but one move in ten is drawn at random."""

from random import Random

from tictactoe.board import best_cells, free_cells

RANDOM_SHARE = 0.1


def move(board: str, seed: int) -> int:
    """The seed fixes which turns are random, so every version meets the same luck."""
    cells = free_cells(board)
    chance = Random(f"{seed} {len(cells)}")
    return chance.choice(cells) if chance.random() < RANDOM_SHARE else best_cells(board)[0]


def move_odds(board: str) -> dict[int, float]:
    """The probability of each move, over all seeds."""
    cells = free_cells(board)
    odds = dict.fromkeys(cells, RANDOM_SHARE / len(cells))
    odds[best_cells(board)[0]] += 1 - RANDOM_SHARE
    return odds
