"""The strings of a YAML or JSON file, by their dotted paths."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial

import yaml

from ratchet._parts.literal import BREAK, Atom, Literal, escaped, line_break
from ratchet._yaml import past_limits

_ANCHOR_OR_TAG = re.compile(r"\A([&!]\S*\s+)*")
_ESCAPE = r"\\(?:u[dD][89abAB]..\\u....|u....|U.{8}|x..|\r?\n[ \t]*|.)"
_FOLD = r"[ \t]*(?:\r?\n[ \t]*)+"
_UNLIKE_YAML = re.compile(r"\t|(?<=\\u)[dD](?=[89a-fA-F])")


def scalars(source: str, suffix: str) -> dict[str, yaml.ScalarNode]:
    """Raises ValueError where the file does not parse."""
    if suffix == ".json":  # It is YAML, but for tabs and halves of characters. No place moves.
        source = _UNLIKE_YAML.sub(lambda found: " " if found[0] == "\t" else "0", source)
    if excess := past_limits(source):
        raise ValueError(excess)
    try:
        return dict(_walk(yaml.compose(source, yaml.CSafeLoader), ()))
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from None


def literal(node: yaml.ScalarNode, source: str) -> Literal:
    start, end = node.start_mark.index, node.end_mark.index
    written, style = _ANCHOR_OR_TAG.sub("", source[start:end]), node.style or ""
    is_block = style in ("|", ">")
    head = written[: written.find("\n") + 1] if is_block else style
    body = written[len(head) : len(written) - (0 if is_block else len(style))]
    own = re.match(r"\s*?( *)\S", body) if is_block else re.search(r"\n( +)\S", body)
    indent = own[1] if own else " " * (node.start_mark.column + 2)
    spell = partial(_spelt, style=style, indent=indent)
    forms = {"|": [line_break(indent)], '"': [_ESCAPE, _FOLD], "'": ["''", _FOLD]}
    found = re.findall("|".join([*forms.get(style, [_FOLD]), "."]), body, re.DOTALL)
    atoms = [atom for each in found for atom in _read(each, style, spell)]
    tail = Atom("" if is_block else style, "", spell)
    atoms = [Atom(head, "", spell), *atoms, tail]
    return Literal(end - len(written), atoms, indent if style == "|" else None)


def quoted(text: str) -> str:
    return escaped(json.dumps(text, ensure_ascii=False))


def _walk(node: yaml.Node | None, path: tuple[str, ...]) -> Iterator[tuple[str, yaml.ScalarNode]]:
    if isinstance(node, yaml.ScalarNode):
        is_text = node.tag.endswith(":str") and node.value.strip()
        yield from [(".".join(path), node)] if is_text else []
    elif isinstance(node, yaml.SequenceNode):
        for place, item in enumerate(node.value):
            yield from _walk(item, (*path, str(place)))
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from _walk(value, (*path, str(key.value)))


def _read(source: str, style: str, spell: Callable[[str], str]) -> Iterator[Atom]:
    if style == '"' and source[0] == "\\":
        is_json = source[1] in "u/"
        text = json.loads(f'"{source}"') if is_json else yaml.safe_load(f'"{source}"')
    elif breaks := source.count("\n"):
        text = "\n" if style == "|" else "\n" * (breaks - 1) or " "
    else:
        text = source[0]
    yield Atom(source, text[:1], spell)
    yield from (Atom("", character, spell) for character in text[1:])


def _spelt(text: str, style: str, indent: str) -> str:
    if style == '"':
        return quoted(text)[1:-1]
    if style == "|":
        return text.replace("\n", BREAK)
    text = text.replace("'", "''") if style == "'" else text
    return re.sub(r"\n+", lambda breaks: BREAK * (len(breaks[0]) + 1) + indent, text)
