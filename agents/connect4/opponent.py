"""X looks two moves ahead: it wins if it can, and else gives O no win. Chance breaks its ties."""

from random import Random

from connect4.board import Board


def sound_columns(board: Board) -> list[int]:
    """The moves that win at once, or else those after which the other player cannot."""
    return board.wins() or [column for column in board.columns() if not board.play(column).wins()]


def move(board: Board, seed: int) -> int:
    chance = Random(f"{seed} {board.taken.bit_count()}")
    return chance.choice(sound_columns(board) or board.columns())
