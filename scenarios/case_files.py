"""What the agents' case loaders share: checking a file's shape, and writing a test."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from pydantic import TypeAdapter, ValidationError

from ratchet import InputError, graded_by
from ratchet.project import read_yaml

Split: TypeAlias = Literal["train", "holdout"]
Test: TypeAlias = dict[str, Any]
Shape = TypeVar("Shape")


def checked(shape: TypeAdapter[Shape], value: object, path: Path) -> Shape:
    """An unknown key is an error: a misspelt expectation would otherwise check nothing."""
    try:
        return shape.validate_python(value, extra="forbid")
    except ValidationError as errors:
        error = errors.errors()[0]
        place = ".".join(map(str, error["loc"])) or "the top"
        raise InputError(f"{path}: at {place}: {error['msg']}.") from None


def as_test(case_id: str, split: Split, given: object, *assertions: object) -> Test:
    """promptfoo loads or renders what is in `vars`, and leaves `metadata` alone."""
    agent = case_id.partition("/")[0]
    return {
        "vars": {"case": case_id},
        "metadata": {"id": case_id, "agent": agent, "split": split, "input": given},
        "assert": list(assertions),
    }


@dataclass(frozen=True)
class Game:
    seed: int
    split: Split = "train"


def games(folder: Path) -> Iterator[Test]:
    """Those in `games.yaml`, for the agent that the folder is named after."""
    path, agent = folder / "games.yaml", folder.name
    for game in checked(TypeAdapter(list[Game]), read_yaml(path), path):
        grader = graded_by(f"{agent}_checks:game")
        yield as_test(f"{agent}/game-{game.seed}", game.split, {"seed": game.seed}, grader)
