"""A lesson, its record, and the `## Lessons` section that holds its text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ratchet._learn.course import Mistake
from ratchet._revise.placing import LESSONS
from ratchet._terminal import inert

LONGEST = 240
"""Characters in one lesson."""

_FADING = 0.8
"""The weight that the record so far keeps when a new entry is made."""
_STABLE, _FADED = 2.0, -0.5

_SECTION = re.compile(rf"^{LESSONS}[ \t]*\n((?:\s*^- (?:(?!<!--).)+$)*)\s*\Z", re.MULTILINE)
_INSIDE_MARKUP = re.compile(r"(?<=\{)(?=[{%#])|(?<=<)(?=!--)")
_NO_CONDITION = re.compile(r"(always|any ?time|at all times|in general|ever|playing)?", re.I)


@dataclass(frozen=True, slots=True)
class Use:
    episode: int
    helped: bool


@dataclass(slots=True, eq=False)
class Lesson:
    condition: str
    """Empty for a lesson that was given as a line of text, which is then all in `action`."""
    action: str
    failures: Sequence[Mistake] = ()
    """Where it came from: more than one after a merge."""
    proofs: Sequence[Any] = ()
    """The probes that went wrong without it and right with it."""
    record: list[Use] = field(default_factory=list)

    @classmethod
    def worded(cls, condition: str, action: str, failures: Sequence[Mistake]) -> "Lesson":
        """From a model's words, which may repeat the "when" or run over several lines."""
        condition = re.sub(r"^(when(ever)?|if)\b ?", "", _plain(condition), flags=re.I)
        return cls(condition.rstrip(",. "), _plain(action).rstrip(". "), failures)

    @classmethod
    def given(cls, text: str) -> "Lesson":
        return cls("", _plain(text))

    @property
    def text(self) -> str:
        return f"When {self.condition}, {self.action}." if self.condition else self.action

    @property
    def labels(self) -> set[str]:
        return {failure.label for failure in self.failures}

    @property
    def strength(self) -> float:
        """Times it helped less times it harmed, with old entries fading."""
        strength = 0.0
        for use in self.record:
            strength = strength * _FADING + (1 if use.helped else -1)
        return strength

    @property
    def stable(self) -> bool:
        return self.strength >= _STABLE

    @property
    def faded(self) -> bool:
        return self.strength < _FADED

    def flaw(self) -> str | None:
        """Why its form is unfit for the prompt, if it is."""
        if _NO_CONDITION.fullmatch(self.condition) or not self.action:
            return "It is a slogan: a lesson needs a condition and an action."
        if len(self.text) > LONGEST:
            return f"It is longer than {LONGEST} characters."
        return None


def _plain(text: str) -> str:
    """One line, which no template runs and which locks no text."""
    return _INSIDE_MARKUP.sub(" ", inert(" ".join(text.split())))


def read_lessons(instructions: str) -> tuple[str, list[Lesson]]:
    """Split off a closing section of one-line lessons. Anything else stays as instructions."""
    if not (section := _SECTION.search(instructions)):
        return instructions, []
    lines = re.findall(r"^- (.+)$", section[1], re.MULTILINE)
    return instructions[: section.start()], [Lesson("", line) for line in lines]


def write_lessons(base: str, lessons: Sequence[Lesson]) -> str:
    lines = "".join(f"- {lesson.text}\n" for lesson in lessons)
    return base.rstrip("\n") + (f"\n\n{LESSONS}\n\n{lines}" if lessons else "\n")
