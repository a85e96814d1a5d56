"""Building JSON Schemas, and checking what a model wrote against them."""

import re
from collections.abc import Collection
from typing import Any

from ratchet import _json
from ratchet._models.interface import Schema

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


def object_schema(properties: Schema, optional: Collection[str] = ()) -> dict[str, Any]:
    """An object with these properties and no others."""
    return {
        "type": "object",
        "properties": dict(properties),
        "required": [name for name in properties if name not in optional],
        "additionalProperties": False,
    }


def check(value: object, schema: Schema) -> None:
    """Raise ValueError, in words that a model can act on, unless `value` fits."""
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator(schema).iter_errors(value):
        raise ValueError(f"{error.json_path}: {error.message[:300]}")


def parse(text: str, schema: Schema) -> Any:
    """Read a structured reply. A server that ignores schemas may leave it in a code fence."""
    fenced = _FENCED.fullmatch(text.strip())
    try:
        value = _json.parse(fenced[1] if fenced else text)
    except ValueError:
        raise ValueError("it is not JSON") from None
    check(value, schema)
    return value
