"""What the names of a case's columns mean."""

import re
from functools import lru_cache
from typing import Literal, TypeAlias, TypeVar

Kind: TypeAlias = Literal[
    "contains",
    "not_contains",
    "equals",
    "regex",
    "rubric",
    "__expected",
    "assert",
    "grader",
    "tool",
    "not_tool",
    "arguments",
]

MESSAGE = re.compile(
    r"(customer_|user_)?(message|input|question|query|request|text|prompt)|customer|user"
)
"""The names for what the customer says."""

_CHECKS: dict[Kind, str] = {
    "tool": r"expect(ed)?_tools?(_calls?)?|(must|should)_call",
    "not_tool": r"(forbidden|banned)_tools?(_calls?)?|(must|should)_not_call",
    "arguments": r"expect(ed)?_(tool_)?(arguments|args)",
    "contains": r"expect(ed)?(_(output|answer|reply|response|result|text))?|answer"
    r"|(must_|should_)?contains?|(must|should)_(include|mention|say)s?",
    "not_contains": r"(must_|should_)?not_contains?|(must|should)_not_(include|mention|say)s?"
    r"|(forbidden|banned)(_(words?|phrases?|terms?|text))?",
    "equals": "equals",
    "regex": "regex",
    "rubric": "rubric",
    "__expected": "__expected",
    "assert": "assert(s|ions)?",
    "grader": "grader",
}
_LABELS = {
    "id": "(case_|test_)?id",
    "description": "(__)?description",
    "split": "split",
    "critical": "critical|must_pass",
    "holdout": "hold_?out|held_?out",
    "scenario": "scenario|category",
    "notes": "notes?|comments?|remarks?",
}

CHECK_LIKE = re.compile(r"__|(must|should|expect(ed)?|forbidden|banned)_|default_?test$")
"""A name that asks for something. As an input it would check nothing, and show the agent."""

_GOOD = re.compile(r"true|y(es)?|x|pass(ed)?|good|ok|correct|positive|like|(thumbs?.?)?up|👍")
_BAD = re.compile(r"false|no?|fail(ed)?|bad|wrong|incorrect|negative|dislike|(thumbs?.?)?down|👎")

_Meaning = TypeVar("_Meaning", bound=str)


@lru_cache(maxsize=1_024)
def _folded(name: str) -> str:
    return re.sub(r"\W+", " ", name.casefold()).strip().replace(" ", "_")


def plain(name: object) -> str:
    """`must_contain` for `Must contain`."""
    return _folded(str(name))


def check_kind(name: str) -> Kind | None:
    """A number after the name makes room for another check of the same kind."""
    return _meaning(re.sub(r"_?\d+$", "", plain(name)), _CHECKS)


def label(name: str) -> str | None:
    """The key in the test's metadata, for a column that describes the case."""
    if plain(name).startswith("__metadata_"):
        return plain(name).removeprefix("__metadata_")
    return _meaning(plain(name), _LABELS)


def truth(value: object) -> bool | None:
    """What a person's word for a reply says of it, if it is such a word."""
    word = str(value).strip().lower()
    return True if _GOOD.fullmatch(word) else False if _BAD.fullmatch(word) else None


def _meaning(name: str, patterns: dict[_Meaning, str]) -> _Meaning | None:
    return next((key for key, pattern in patterns.items() if re.fullmatch(pattern, name)), None)
