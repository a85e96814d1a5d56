"""Rules as text: reading and writing a `## Rules` section, and the form that a rule must have."""

import ast
import re
import symtable
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ratchet._errors import RatchetError
from ratchet._terminal import inert

Author: TypeAlias = Literal["model", "search", "parent"]
AUTHORS = {
    "model": "written by the model",
    "search": "found by the search",
    "parent": "from the parent",
}

LONGEST = 1_500
"""Characters in one rule."""
BUILTINS = (
    "abs all any bool dict divmod enumerate float int isinstance len list max min range reversed "
    "round set sorted str sum tuple zip"
)
"""All that a rule can reach besides its argument, so it has no file, clock, chance or memory."""

_MARKUP = re.compile(r"```|~~~|\{[{%#]|<!--")
"""In a version file this would end a code block, run as a template or lock text."""

_BLOCK = re.compile(r"^ {0,3}```python[ \t]*\n(.*?)^ {0,3}```", re.MULTILINE | re.DOTALL)


class RuleError(RatchetError):
    """A rule cannot be used. The message tells its author why."""


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    summary: str
    """Its docstring."""
    source: str
    author: Author
    is_guard: bool = False
    """A guard takes a tool call and the steps before it. Any other rule takes a situation."""


def read_section(section: str) -> list[Rule]:
    """The rules of a version, in order."""
    blocks = _BLOCK.findall(section.replace("\r\n", "\n"))
    if section and not blocks:
        raise RuleError("The Python block under ## Rules has no closing fence.")
    return [read_rule(source, "parent") for block in blocks for source in _statements(block)]


def write_section(rules: Sequence[Rule]) -> str:
    code = "\n\n\n".join(rule.source for rule in rules)
    return f"## Rules\n\n```python\n{code}\n```\n" if rules else ""


def read_rule(source: str, author: Author) -> Rule:
    """One pure function. It is parsed here, and runs only in the sandbox."""
    source = source.replace("\r\n", "\n").strip()
    if len(source) > LONGEST:
        raise RuleError(f"A rule may have at most {LONGEST:,} characters.")
    if markup := _MARKUP.search(source):
        raise RuleError(f"A rule may not contain {markup[0]}.")
    if inert(source) != source:
        raise RuleError("A rule may not contain control characters.")
    match _parse(source).body:
        case [ast.FunctionDef(decorator_list=[]) as function]:
            summary = " ".join((ast.get_docstring(function) or "").split())
        case _:
            raise RuleError("A rule is one function with nothing outside it, where state could be.")
    for fault in _faults(function, source):
        raise RuleError(f"The rule {function.name} {fault}.")
    if not summary and author != "parent":
        raise RuleError(f"The rule {function.name} needs a docstring that says what it does.")
    return Rule(function.name, summary, source, author, len(function.args.args) == 2)


def _parse(code: str) -> ast.Module:
    try:
        symtable.symtable(code, "rule", "exec")  # Finds the errors that parsing alone does not.
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise RuleError(f"A rule is not valid Python: {error}.") from None


def _statements(code: str) -> Iterator[str]:
    """Each top-level statement, with the comments and decorators above it."""
    lines, start = code.split("\n"), 0
    for node in _parse(code).body:
        yield "\n".join(lines[start : node.end_lineno])
        start = node.end_lineno or start


def _faults(function: ast.FunctionDef, source: str) -> Iterator[str]:
    given = function.args
    if len(given.args) not in (1, 2) or given.defaults or given.kwonlyargs or given.posonlyargs:
        yield "must take one argument (a guard two) and no default, where state could be kept"
    for node in ast.walk(function):
        match node:
            case ast.Import() | ast.ImportFrom():
                yield "may not import"
            case ast.Global() | ast.Attribute(ctx=ast.Store()):
                yield "may not keep state"
            case ast.Attribute(attr=name) if name.startswith("_"):
                yield f"may not use {name}"
    module = symtable.symtable(source, "rule", "exec")
    if sum(symbol.is_assigned() for symbol in module.get_symbols()) > 1:
        yield "may not keep state"
    for name in _global_names(module):
        if name not in BUILTINS.split():
            yield f"may not use {name}: it has only its argument and {BUILTINS}"


def _global_names(scope: symtable.SymbolTable) -> Iterator[str]:
    symbols = scope.get_symbols()
    yield from (each.get_name() for each in symbols if each.is_global() and each.is_referenced())
    for inner in scope.get_children():
        yield from _global_names(inner)
