"""Reading YAML, with errors that name the file and the line."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ratchet._errors import InputError
from ratchet._files import MEGABYTE, read_text
from ratchet._json import DEEPEST

MOST_REPEATED = 1_000_000
"""The values that a file's aliases may stand for, in all."""
_TOO_DEEP = f"it is nested more than {DEEPEST} levels deep. Flatten it."
_CHARACTERS = 100  # Text counts as one more value for each so many.


@dataclass(slots=True)
class _Size:
    values: float = 1
    levels: int = 0
    anchor: str | None = None


class YamlLoader(yaml.CSafeLoader):
    """Refuses a repeated key, which YAML would settle in silence by dropping the first."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (AttributeError, LookupError, ValueError):  # Such as the date 2027-13-45.
            problem = f"this is no {node.tag.rpartition(':')[2]}; put it in quotes"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{name} is given twice", problem_mark=key.start_mark
                )
            seen.add(name)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path, loader: type[YamlLoader] = YamlLoader, limit: int = MEGABYTE) -> Any:
    text = read_text(path, limit)
    if excess := past_limits(text):
        raise InputError(f"{path}: {excess}")
    try:
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        detail = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"{path}: {detail:.400}") from None


def past_limits(text: str) -> str | None:
    """Why the text must not be loaded: libyaml crashes on deep nesting, and aliases multiply.

    Any other fault is left for the loader to explain.
    """
    anchors: dict[str | None, _Size] = {}
    unfinished = [_Size()]
    repeated = 0.0
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                unfinished.append(_Size(levels=1, anchor=event.anchor))
                anchors[event.anchor] = _Size(math.inf)  # Within itself, it would never end.
                size = _Size(0)
            elif isinstance(event, yaml.CollectionEndEvent):
                size = unfinished.pop()
                anchors[size.anchor] = size
            elif isinstance(event, yaml.ScalarEvent):
                size = anchors[event.anchor] = _Size(1 + len(event.value) // _CHARACTERS)
            elif isinstance(event, yaml.AliasEvent):
                size = anchors.get(event.anchor, _Size())
                repeated += size.values
            else:
                continue
            unfinished[-1].values += size.values
            unfinished[-1].levels = max(unfinished[-1].levels, size.levels + 1)
            if repeated > MOST_REPEATED:
                return f"its aliases repeat more than {MOST_REPEATED:,} values. Use fewer."
            if len(unfinished) - 1 + size.levels > DEEPEST:
                return _TOO_DEEP
    except yaml.YAMLError as error:  # libyaml reads ahead, and may meet a limit of its own first.
        return _TOO_DEEP if "nesting depth" in str(error) else None
    return None
