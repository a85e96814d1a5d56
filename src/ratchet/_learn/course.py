"""What an agent supplies so that it can learn."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias

from ratchet._models.standin import Player
from ratchet._promptfoo.grading import Problem
from ratchet._promptfoo.provider import Agent, Outcome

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
    """The checker's judgement of one episode."""

    result: str
    """One of the course's results."""
    passed: bool
    mistakes: Sequence[Mistake] = ()
    """The gravest first. An episode can pass and still hold some."""
    avoided: Collection[str] = ()
    """The kinds of mistake that the model could have made, and did not."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """Anything else for the report to add up."""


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
    check: Callable[[Any, Outcome], Review]
    """Takes the task and what the agent returned."""
    tasks: Callable[[int, int], Sequence[Any]]
    """The agent's inputs for one run, from the seed and the run's number, which starts at 1."""
    probes: Callable[[Mistake], Sequence[Any]] = _same_task
    """The tasks on which a lesson is tried. A lesson that memorises one answer should fail them."""
    results: Sequence[str] = ("pass", "fail")
    runs: int = 3
    until_pass: bool = False
    """Stop after a run in which every task passes, and escalate if there is none."""
    verifier: Verifier | None = None
    standin: Player | None = None
