"""The strings of a Python, JavaScript or TypeScript file, by the names that they are bound to."""

import ast
import re
import typing
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeAlias

import tree_sitter_python
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from ratchet._parts.literal import BREAK, Atom, Literal, escaped, line_break

Use: TypeAlias = typing.Literal["instructions", "tool"] | None

_KEYWORDS = ("instructions", "system_prompt", "systemPrompt", "system", "description")
"""Of a call, in the order in which its name alone stands for them."""
_LIKE_A_PROMPT = re.compile(r"prompt|instruction|system", re.IGNORECASE)
_BINDINGS = {
    "assignment": ("left", "right"),
    "variable_declarator": ("name", "value"),
    "public_field_definition": ("name", "value"),
}
_KEYED = {"keyword_argument": ("name", "value"), "pair": ("key", "value")}
_STRINGS = ("string", "template_string")
_CODE_WITHIN = ("interpolation", "template_substitution")
_SUMS = ("binary_operator", "binary_expression")
_AROUND = ("parenthesized_expression", "concatenated_string", "as_expression", *_SUMS)
_CALLS = ("call", "call_expression", "new_expression")
_TIDIES = re.compile(rb"(\w+\.)?(dedent|cleandoc|outdent|stripIndents?)")
_METHODS = re.compile(rb"[lr]?strip|trim(Start|End)?|format")
_ESCAPE = (
    r"\\(?:x[\da-fA-F]{2}|u[dD][89abAB]..\\u....|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[uN]\{[\w -]*\}"
    r"|[0-7]{1,3}|\r?\n|.)"
)
_SHORT_ESCAPES = dict(zip("nrtbfv0", "\n\r\t\b\f\v\0", strict=True))


@dataclass(frozen=True, slots=True)
class Named:
    name: str
    literal: Literal
    use: Use
    """As far as its place shows."""

    @property
    def is_tool(self) -> bool:
        return self.use == "tool"


def strings(source: str, suffix: str) -> list[Named]:
    """The outermost first. Raises ValueError where the file does not parse."""
    data = source.encode()
    root = _parser(suffix).parse(data).root_node
    if root.has_error:
        raise ValueError("it has a syntax error")
    bound = list(_bound(root))
    values = {name: node for name, node, _ in reversed(bound)}
    found = []
    for name, node, use in bound:
        value = values.get(_text(node), node) if node.type.endswith("identifier") else node
        if pieces := list(_pieces(value)):
            literal = _literal(pieces, data, is_python=suffix == ".py")
            found += [Named(name, literal, use)] if literal.text else []
    return found


def prompts(source: str, suffix: str) -> list[Named]:
    """Those that a model seems to read, and that their names tell apart. One name for each."""
    found = strings(source, suffix)
    counts = Counter(name for name, _ in {(each.name, each.literal.start) for each in found})
    plain = [each for each in found if each.use and counts[each.name] == 1]
    first = {each.literal.start: each for each in reversed(plain)}
    return [first[start] for start in sorted(first)]


@cache
def _parser(suffix: str) -> Parser:
    """JavaScript, with or without JSX, is also TSX."""
    if suffix == ".py":
        return Parser(Language(tree_sitter_python.language()))
    typed = tree_sitter_typescript
    return Parser(
        Language(typed.language_typescript() if suffix.endswith("ts") else typed.language_tsx())
    )


def _bound(root: Node) -> Iterator[tuple[str, Node, Use]]:
    level = [root]
    while level := [child for node in level for child in node.named_children]:
        for node in level:
            if node.type == "function_definition":
                yield from _docstring(node)
            elif binding := _two(node, _BINDINGS):
                name, value = binding[0].rpartition(".")[2], binding[1]
                yield name, value, "instructions" if _LIKE_A_PROMPT.search(name) else None
                keyed = dict(_keyed(value))
                if key := next(filter(keyed.__contains__, _KEYWORDS), None):
                    of_a_tool: Use = "tool" if "tool" in _text(value)[:40].lower() else None
                    yield name, keyed[key], of_a_tool if key == "description" else "instructions"
                yield from ((f"{name}.{key}", each, None) for key, each in keyed.items())


def _docstring(function: Node) -> Iterator[tuple[str, Node, Use]]:
    name, body = map(function.child_by_field_name, ("name", "body"))
    first = body.named_children[0] if body and body.named_children else None
    if first and first.type == "expression_statement" and first.children[0].type == "string":
        above = function.parent.named_children if function.parent else []
        is_tool = any(n.type == "decorator" and "tool" in _text(n) for n in above)
        yield _text(name), first.children[0], "tool" if is_tool else None


def _keyed(node: Node) -> Iterator[tuple[str, Node]]:
    """The keywords of a call, or the keys of an object, which may be a call's argument."""
    inner = node.child_by_field_name("arguments") if node.type in _CALLS else node
    if inner and inner.type in ("argument_list", "arguments", "object", "dictionary"):
        for child in inner.named_children:
            if keyed := _two(child, _KEYED):
                yield keyed
            elif child.type == "shorthand_property_identifier":
                yield _text(child), child
            elif child.type == "object":
                yield from _keyed(child)


def _two(node: Node, kinds: dict[str, tuple[str, str]]) -> tuple[str, Node] | None:
    if node.type not in kinds:
        return None
    name, value = map(node.child_by_field_name, kinds[node.type])
    return (_text(name).strip("\"'"), value) if value else None


def _pieces(node: Node) -> Iterator[Node]:
    """The strings that a value is put together from."""
    if node.type in _STRINGS:
        yield from () if re.match(r"[rR]?[bB]", _text(node)) else [node]
    elif node.type in _AROUND:
        is_added = _text(node.child_by_field_name("operator")) in ("", "+")
        for child in node.named_children[: None if is_added else 1]:
            yield from _pieces(child)
    elif node.type in _CALLS and (called := node.child_by_field_name("function")):
        arguments, own = node.child_by_field_name("arguments"), called.named_children
        if arguments and _TIDIES.fullmatch(called.text or b""):
            inner = [arguments] if arguments.type in _STRINGS else arguments.named_children[:1]
            yield from (piece for each in inner for piece in _pieces(each))
        elif own and _METHODS.fullmatch(own[-1].text or b""):
            yield from _pieces(own[0])


def _literal(pieces: Sequence[Node], data: bytes, is_python: bool) -> Literal:
    indent = _indent(pieces[0], data) if len(pieces) == 1 else ""
    atoms: list[Atom] = []
    place = pieces[0].start_byte
    for piece in pieces:
        opening, closing = piece.children[0], piece.children[-1]
        prefix, quote = _text(opening).lower(), _text(closing)
        is_raw, has_code = "r" in prefix, is_python and bool({*prefix} & {*"ft"})
        spell = partial(_spelt, quote=quote, is_raw=is_raw, doubles_braces=has_code)
        forms = [line_break(indent), *[_ESCAPE] * (not is_raw), *[r"\{\{|\}\}"] * has_code, "."]
        atoms.append(Atom(data[place : opening.end_byte].decode(), "", spell))
        place = opening.end_byte
        for code in (*(child for child in piece.children if child.type in _CODE_WITHIN), closing):
            found = re.findall("|".join(forms), data[place : code.start_byte].decode(), re.DOTALL)
            atoms += (Atom(s, c, spell) for each in found for s, c in _read(each, is_python))
            atoms.append(Atom(_text(code), "" if code == closing else _text(code), spell))
            place = code.end_byte
    return Literal(len(data[: pieces[0].start_byte].decode()), atoms, indent)


def _indent(string: Node, data: bytes) -> str:
    """That of its lines. A docstring of one line will have that of its function's body."""
    body = data[string.start_byte : string.children[-1].start_byte].decode()
    before = data[string.start_byte - string.start_point.column : string.start_byte].decode()
    indents: list[str] = re.findall(r"(?<!\\)\n([ \t]*)(?=\S)", body)
    return min(indents, key=len, default=before if before.isspace() else "")


def _read(source: str, is_python: bool) -> Iterator[tuple[str, str]]:
    """The source of each character that one form stands for, and the character."""
    if source[0] != "\\" or len(source) == 1:
        yield source, source[0].replace("\r", "\n")
    elif source.endswith("\n"):
        yield source, ""
    elif is_python and source[1] not in "\\'\"abfnrtvxuUN01234567":
        yield from zip(source, source, strict=True)
    elif is_python:
        yield source, _joined(ast.literal_eval(f"'{source}'"))
    elif codes := re.findall(r"\\[ux]\{?([\da-fA-F]+)", source):
        yield source, _joined("".join(chr(int(code, 16)) for code in codes))
    else:
        yield source, _SHORT_ESCAPES.get(source[1], source[1])


def _joined(halves: str) -> str:
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _spelt(text: str, quote: str, is_raw: bool, doubles_braces: bool) -> str:
    """A raw string has no escapes, so some text cannot be written in one."""
    if not is_raw:
        ending = f"{quote[0]}(?={quote[0]}|$)" if len(quote) == 3 else quote
        code = r"|\$(?=\{|$)" if quote == "`" else ""
        text = escaped(re.sub(rf"\\|{ending}{code}", r"\\\g<0>", text))
    text = re.sub(r"[{}]", r"\g<0>\g<0>", text) if doubles_braces else text
    return text.replace("\n", BREAK if len(quote) == 3 or quote == "`" else r"\n")


def _text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""
