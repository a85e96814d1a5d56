"""The learning loop: act, check, reflect, remember."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ratchet._errors import InputError
from ratchet._learn.course import Course, Review
from ratchet._learn.lessons import Lesson, read_lessons, write_lessons
from ratchet._learn.notebook import Notebook
from ratchet._learn.promotion import Promoter
from ratchet._learn.rulebook import Rulebook
from ratchet._learn.session import Event, Session, Talk
from ratchet._models.interface import Model
from ratchet._promptfoo.provider import Outcome
from ratchet._revise.placing import LOCK, UNLOCK
from ratchet._rules.source import Rule, RuleError, read_section, write_section
from ratchet._versions import split_rules

Memory: TypeAlias = Literal["none", "append", "lessons", "rules"]

PLATEAU = 2
"""Rounds over which failures must fall."""


@dataclass(frozen=True, slots=True)
class Played:
    number: int
    task: Any
    outcome: Outcome
    review: Review
    rules_alone: Mapping[str, float] | None
    """Once this episode had been learned from."""
    talks: Sequence[Talk]
    """The episode itself, and the learning that followed it."""


@dataclass(frozen=True, slots=True)
class Learned:
    version: str
    """The text of the version that holds it all."""
    lessons: Sequence[Lesson]
    rules: Sequence[Rule]
    runs: Sequence[Sequence[Played]]
    escalated: bool
    """The loop could not do the job, and a person should look."""
    session: Session


def learn(
    course: Course,
    version: str,
    model: Model | None = None,
    *,
    memory: Memory | None = None,
    seed: int = 0,
    given: Sequence[str] = (),
    max_runs: int | None = None,
    progress: Callable[[Event], None] = lambda _: None,
) -> Learned:
    """Take the text of a version through a course. With no model, the agent's stand-in plays.

    `given` holds lessons to start with besides the version's own.
    """
    if (player := model or course.standin) is None:
        raise InputError("This agent has no stand-in. Name a model with --model.")
    memory = memory or default_memory(course)
    instructions, rules = split_rules(version)
    if version.rfind(LOCK) > instructions.rfind(UNLOCK):
        raise InputError(f"Lessons and rules go last, where text is locked. Add {UNLOCK}")
    instructions, lessons = read_lessons(instructions)
    lessons += [Lesson.given(text) for text in given if text.strip()]
    session = Session(course, instructions, player, seed, progress, max_runs or sys.maxsize)
    learner = _Learner(session, memory, lessons, rules)
    start = learner.version
    runs: list[list[Played]] = []
    failures: list[int] = []
    stuck = False
    while len(runs) < course.runs and not stuck:
        runs.append(learner.run(course.tasks(seed, len(runs) + 1)))
        failures.append(sum(not played.review.passed for played in runs[-1]))
        if course.until_pass and not failures[-1]:
            break
        if stuck := memory in ("lessons", "rules") and _plateau(failures):
            session.note("plateau", f"Failures have not fallen in {PLATEAU} rounds.")
    unchanged = learner.version == start or learner.version.split() == version.split()
    return Learned(
        version=version if unchanged else learner.version,
        lessons=learner.notebook.lessons,
        rules=learner.rules,
        runs=runs,
        escalated=stuck or (course.until_pass and failures[-1] > 0),
        session=session,
    )


def default_memory(course: Course) -> Memory:
    return "rules" if course.verifier else "lessons"


def _plateau(failures: Sequence[int]) -> bool:
    return len(failures) > PLATEAU and min(failures[-PLATEAU:]) >= max(failures[-PLATEAU - 1], 1)


class _Learner:
    def __init__(
        self, session: Session, memory: Memory, lessons: Sequence[Lesson], section: str
    ) -> None:
        """`section` holds the rules to start with."""
        self.notebook = Notebook(session, lessons)
        self._session, self._memory, self._section = session, memory, section
        verifier = session.course.verifier
        try:
            self._inherited = read_section(section)
            self._rulebook = Rulebook(verifier, self._inherited) if verifier else None
        except RuleError as error:
            raise InputError(f"{error} Mend the version, or start from another.") from None
        self._promoter = None
        if memory == "rules":
            if not self._rulebook:
                raise InputError("Rules need a verifier, and this agent has none. Use lessons.")
            self._promoter = Promoter(session, self.notebook, self._rulebook)

    @property
    def rules(self) -> Sequence[Rule]:
        return self._rulebook.rules if self._rulebook else self._inherited

    @property
    def version(self) -> str:
        instructions = write_lessons(self._session.instructions, self.notebook.lessons)
        section = self._section if self.rules == self._inherited else write_section(self.rules)
        return f"{instructions}\n{section}" if section else instructions

    def run(self, tasks: Sequence[Any]) -> list[Played]:
        if not tasks:
            raise InputError("The course gave a round no tasks. Check its `tasks`.")
        self.notebook.reopen()
        return [self._play(task) for task in tasks]

    def _play(self, task: Any) -> Played:
        session, book = self._session, self._rulebook
        session.number += 1
        earlier = len(session.talks)
        episode = session.episode("act", *split_rules(self.version))
        outcome, review = session.course.play(episode, task)
        session.note("played", outcome.summary)
        self._remember(outcome, review)
        alone = book.verifier.outcome(book.answers) if book else None
        return Played(session.number, task, outcome, review, alone, session.talks[earlier:])

    def _remember(self, outcome: Outcome, review: Review) -> None:
        mistake = next((each for each in review.mistakes if not each.by_rule), None)
        if self._memory == "append":
            self.notebook.append(outcome.summary, mistake)
        elif self._memory != "none":
            self.notebook.credit(review)
            if mistake:
                self.notebook.reflect(outcome.summary, mistake)
        if self._promoter:
            self._promoter.after(review.mistakes)
