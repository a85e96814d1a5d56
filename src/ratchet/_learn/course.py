"""What an agent supplies so that it can learn."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self, TypeAlias

from ratchet._agent.loop import Episode
from ratchet._errors import InputError
from ratchet._models.standin import Player
from ratchet._promptfoo.grading import Check, Problem
from ratchet._promptfoo.provider import Agent, Outcome
from ratchet._revise.causes import problems

Answers: TypeAlias = Sequence[Any]
"""One for each of a verifier's situations: what rules answer there, or None where none applies."""


@dataclass(frozen=True, slots=True)
class Mistake:
    label: str
    """Its kind. A lesson's record follows the kind of mistake that it came from."""
    problem: Problem
    task: Any
    """An input that puts the agent before the same decision again."""
    by_rule: bool = False
    """A rule made it, so no lesson could have prevented it."""


@dataclass(frozen=True, slots=True)
class Review:
    """The judgement of one episode. A checker gives its own where checks alone say too little."""

    result: str
    """One of the course's results."""
    passed: bool
    mistakes: Sequence[Mistake] = ()
    """The gravest first. An episode can pass and still hold some."""
    avoided: Collection[str] = ()
    """The kinds of mistake that the model could have made, and did not."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """Anything else for the report to add up."""

    @classmethod
    def of(cls, checks: Iterable[Check], task: Any, by_rule: bool = False) -> Self:
        """As a grader judges a run. The name of each check is a kind of mistake."""
        if not (checks := list(checks)):
            raise InputError("The course's `check` made no checks. Return at least one.")
        failed = [check for check in checks if not check.passed]
        mistakes = [Mistake(c.name, each, task, by_rule) for c in failed for each in problems(c)]
        avoided = {check.name for check in checks} - {check.name for check in failed}
        return cls("fail" if failed else "pass", not failed, mistakes, () if by_rule else avoided)


class Verifier(Protocol):
    """Ground truth for rules. Without one, no rule is ever promoted."""

    @property
    def brief(self) -> str:
        """Tells the model what a rule is given and what it returns."""

    @property
    def scope(self) -> str:
        """Tells the report's reader what the proof covers and what it knows."""

    @property
    def situations(self) -> Sequence[Any]:
        """Every argument on which a rule is proved."""

    def situation(self, task: Any) -> Any:
        """The argument that a rule gets for the task of a mistake or a probe."""

    def counter_example(self, old: Answers, new: Answers) -> Mistake | None:
        """A situation in which the new answers are illegal, or less safe than the old.

        It joins the recorded mistakes, so that the search learns from a refusal too.
        """

    def merit(self, answers: Answers) -> tuple[float, ...]:
        """Higher is better. A change must raise it."""

    def outcome(self, answers: Answers) -> Mapping[str, float]:
        """How the rules fare with no model."""

    def search(self, mistakes: Sequence[Mistake], rules: Sequence[Answers]) -> Iterable[str]:
        """The source of a few rules that would put a recorded mistake right, the likeliest first.

        They get no more trust than the model's.
        """


def _same_task(mistake: Mistake) -> Sequence[Any]:
    return [mistake.task]


@dataclass(frozen=True, slots=True, kw_only=True)
class Course:
    """Assign one to `course` in `agents/NAME/learning.py`."""

    agent: Agent
    check: Callable[[Any, Outcome], Iterable[Check] | Review]
    """Takes the task and what the agent returned."""
    tasks: Callable[[int, int], Sequence[Any]]
    """The agent's inputs for one round, from the seed and the round's number, which starts at 1."""
    holdout: Callable[[int], Sequence[Any]] | None = None
    """The tasks that confirm a version, from the seed. Default: those of one more round."""
    probes: Callable[[Mistake], Sequence[Any]] = _same_task
    """The tasks on which a lesson is tried. A lesson that memorises one answer should fail them."""
    results: Sequence[str] = ("pass", "fail")
    runs: int = 3
    """The most rounds."""
    until_pass: bool = False
    """Stop after a round in which every task passes, and escalate if there is none."""
    verifier: Verifier | None = None
    standin: Player | None = None

    def play(self, episode: Episode, task: Any) -> tuple[Outcome, Review]:
        outcome = self.agent(episode, task)
        judged = self.check(task, outcome)
        return outcome, judged if isinstance(judged, Review) else Review.of(judged, task)
