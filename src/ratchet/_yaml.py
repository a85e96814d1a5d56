"""Reading YAML, with errors that name the file and the line."""

from pathlib import Path
from typing import Any

import yaml

from ratchet._errors import InputError
from ratchet._files import MEGABYTE, read_text


class YamlLoader(yaml.CSafeLoader):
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


def read_yaml(path: Path, loader: type[YamlLoader] = YamlLoader, limit: int = MEGABYTE) -> Any:
    try:
        return yaml.load(read_text(path, limit), loader)
    except yaml.YAMLError as error:
        detail = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"{path}: {detail}") from None
