"""What the agents' case loaders share: checking a file's shape, and writing a test."""

from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

from pydantic import TypeAdapter, ValidationError

from ratchet import InputError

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
