"""Tic-tac-toe's games and positions, as promptfoo tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from case_files import Split, Test, as_test, checked, games
from ratchet import InputError, graded_by
from ratchet.project import read_yaml
from tictactoe.board import EMPTY, FREE, LEARNER, OPPONENT, free_cells, is_over, to_move

FOLDER = Path(__file__).with_name("tictactoe")


@dataclass(frozen=True)
class Position:
    id: str
    board: str
    right: list[int]
    split: Split = "train"


def load() -> Iterator[Test]:
    yield from games(FOLDER)

    path = FOLDER / "positions.yaml"
    for position in checked(TypeAdapter(list[Position]), read_yaml(path), path):
        board = "".join(position.board.upper().split())
        if not _playable(board) or not set() < set(position.right) <= set(free_cells(board)):
            raise InputError(f"{path}: {position.id} needs O to move, and free cells in `right`.")
        grader = graded_by("tictactoe_checks:position", position.right)
        yield as_test(f"tictactoe/{position.id}", position.split, {"board": board}, grader)


def _playable(board: str) -> bool:
    well_formed = len(board) == len(EMPTY) and set(board) <= {LEARNER, OPPONENT, FREE}
    return well_formed and to_move(board) == LEARNER and not is_over(board)
