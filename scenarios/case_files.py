"""What the agents' case loaders share: reading YAML, checking its shape and writing a test."""

from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

import yaml
from pydantic import TypeAdapter, ValidationError

from ratchet import InputError, read_text

Split: TypeAlias = Literal["train", "holdout"]
Test: TypeAlias = dict[str, Any]
Shape = TypeVar("Shape")


class Loader(yaml.CSafeLoader):
    """Refuses a repeated key, which YAML would settle in silence by dropping the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{name} is given twice", problem_mark=key.start_mark
                )
            seen.add(name)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path, loader: type[Loader] = Loader) -> Any:
    try:
        return yaml.load(read_text(path), loader)
    except yaml.YAMLError as error:
        detail = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"{path}: {detail}") from None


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
