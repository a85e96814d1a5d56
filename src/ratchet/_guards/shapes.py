"""Simple guards that the passing calls of one tool suggest. Nothing here knows a domain.

Each shape notes what held for every such call, and writes the guard that demands it.
"""

import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

Seen: TypeAlias = dict[str, Any]
Fact = TypeVar("Fact")

NAME = re.compile(r"[A-Za-z_][\w.-]{0,63}", re.ASCII)
"""Of a tool or an argument that a guard may mention. Any other text stays out of code."""

_DONE = 'done = [s for s in steps if s["kind"] == "tool" and not s["error"]]\n'
_READ = """left, read = [s.get("result") for s in steps], []
while left:
    item = left.pop()
    if isinstance(item, dict):
        read.append(item.get({field!r}))
        item = list(item.values())
    if isinstance(item, list):
        left.extend(item)
"""


@dataclass(frozen=True, slots=True)
class Example:
    """A call that succeeded in a run that passed."""

    arguments: Seen
    before: Sequence[Seen]

    def done(self, tool: str | None = None) -> list[Seen]:
        calls = (s for s in self.before if s["kind"] == "tool" and not s["error"])
        return [call for call in calls if tool in (None, call["name"])]

    def values(self) -> dict[tuple[str, str], list[Any]]:
        """The plain values of each argument, and of each field in a list of objects."""
        found: dict[tuple[str, str], list[Any]] = {}
        for name, value in self.arguments.items():
            items = [e for e in value if isinstance(e, dict)] if isinstance(value, list) else []
            for field, inner in [("", value), *(pair for e in items for pair in e.items())]:
                if isinstance(inner, str | int | float) and NAME.fullmatch(name + field):
                    found.setdefault((name, field), []).append(inner)
        return found


def sources(tool: str, examples: Sequence[Example]) -> Iterator[str]:
    """The most specific first."""
    for shape in (_needs_earlier_call, _equals_something_read, _is_no_repeat, _stays_in_bounds):
        for name, rule, prelude, test in shape(tool, examples):
            function = re.sub(r"\W", "_", f"{tool}_{name}")
            body = textwrap.indent(f"{prelude}if {test}:\n    return {json.dumps(rule)}", " " * 8)
            head = f'def {function}(call, steps):\n    """{rule}"""\n'
            yield f'{head}    if call["name"] == "{tool}":\n{body}'


Shape: TypeAlias = Iterator[tuple[str, str, str, str]]
"""The end of a guard's name, its rule in words, lines to run first, and when it refuses."""


def _needs_earlier_call(tool: str, examples: Sequence[Example]) -> Shape:
    def earlier(example: Example) -> Iterator[tuple[str, str]]:
        for call in example.done():
            if call["name"] != tool and NAME.fullmatch(call["name"]):
                yield from ((call["name"], key) for key in ("", *_shared(example, call)))

    for other, key in sorted(_always(earlier, examples), key=lambda found: (not found[1], found)):
        rule = f"Call {other}{f' with the same {key}' * bool(key)} before {tool}."
        yield f"after_{other}{f'_for_{key}' * bool(key)}", rule, _DONE, f"not {_any(other, key)}"


def _equals_something_read(tool: str, examples: Sequence[Example]) -> Shape:
    fields = [set(_fields([call["result"] for call in each.done()])) for each in examples]
    for name, field in sorted(_always(Example.values, examples)):
        given = [each.values()[name, field] for each in examples]
        label, last = f"{name} {field}".strip(), field or name
        values = f'[call["arguments"].get("{name}")]'
        if field:
            values = f'[e.get("{field}") for e in call["arguments"].get("{name}") or []]'
        keys = (
            {k for k, v in seen if v == mine[0]} for seen, mine in zip(fields, given, strict=True)
        )
        for key in sorted(set.intersection(*keys), key=lambda key: (key != last, key))[:1]:
            rule = f"The {label} of {tool} must equal the {key} of something read."
            test = f"any(value not in read for value in {values})"
            yield f"{label}_was_read", rule, _READ.format(field=key), test
        if all(isinstance(value, str) and re.search(r"^\S*\d\S*$", value) for [value, *_] in given):
            rule = f"The {label} of {tool} must come from a tool or from the user."
            heard = 'heard = str([s.get("result", s.get("text")) for s in steps if s["kind"] != "model"])\n'  # noqa: E501
            yield f"{label}_was_given", rule, heard, f"any(str(v) not in heard for v in {values})"


def _is_no_repeat(tool: str, examples: Sequence[Example]) -> Shape:
    def unrepeated(example: Example) -> set[str]:
        repeated = {key for call in example.done(tool) for key in _shared(example, call)}
        return {name for name, field in example.values() if not field} - repeated

    same = f'any(s["name"] == "{tool}" and s["arguments"] == call["arguments"] for s in done)'
    yield "not_repeated", f"Do not repeat a call of {tool} that succeeded.", _DONE, same
    for key in sorted(_always(unrepeated, examples)):
        yield f"once_for_{key}", f"Call {tool} only once for one {key}.", _DONE, _any(tool, key)


def _stays_in_bounds(tool: str, examples: Sequence[Example]) -> Shape:
    calls = [[each.arguments, *(c["arguments"] for c in each.done(tool))] for each in examples]
    mine = f'{_DONE}mine = [s["arguments"] for s in [call, *done] if s["name"] == "{tool}"]\n'
    most = max(map(len, calls))
    times = "once" if most == 1 else f"{most} times"
    yield "count", f"Call {tool} at most {times} in a conversation.", mine, f"len(mine) > {most}"
    for name in sorted(filter(NAME.fullmatch, _always(lambda each: each.arguments, examples))):
        values: list[list[Any]] = [[arguments.get(name) for arguments in made] for made in calls]
        if all(isinstance(made[0], list) for made in values):
            most = max(len(made[0]) for made in values)
            test = f'len(call["arguments"].get("{name}") or []) > {most}'
            yield f"{name}_count", f"Give {tool} at most {most} in {name}.", "", test
        elif all(type(value) in (int, float) for made in values for value in made):
            most = max(sum(made) for made in values)
            rule = f"The {name} of all {tool} calls may add up to {most} at most."
            yield f"{name}_sum", rule, mine, f'sum(a.get("{name}") or 0 for a in mine) > {most}'


def _always(facts: Callable[[Example], Iterable[Fact]], examples: Sequence[Example]) -> set[Fact]:
    return set.intersection(*(set(facts(example)) for example in examples))


def _shared(example: Example, call: Seen) -> list[str]:
    """The plain arguments that an earlier call had too."""
    own = (name for name, field in example.values() if not field)
    return [name for name in own if call["arguments"].get(name) == example.arguments[name]]


def _any(tool: str, key: str) -> str:
    same = f' and s["arguments"].get("{key}") == call["arguments"].get("{key}")' * bool(key)
    return f'any(s["name"] == "{tool}"{same} for s in done)'


def _fields(value: Any) -> Iterator[tuple[str, Any]]:
    """Each named plain value, at any depth."""
    pairs = value.items() if isinstance(value, dict) else (("", each) for each in value)
    for name, inner in pairs:
        if isinstance(inner, dict | list):
            yield from _fields(inner)
        elif NAME.fullmatch(name):
            yield name, inner
