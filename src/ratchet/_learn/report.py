"""What a learning session came to, apart from how it is shown."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ratchet._agent.steps import Transcript
from ratchet._learn.course import Course
from ratchet._learn.lessons import Lesson, Use
from ratchet._learn.loop import Learned, Memory, Played
from ratchet._learn.rules import Rule
from ratchet._learn.session import Event, Talk
from ratchet._models.interface import Settings, is_real
from ratchet._statistics.intervals import pass_rate

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Share:
    count: int
    low: float
    high: float
    """The ends of Wilson's 95% interval for its share."""


@dataclass(frozen=True, slots=True)
class Spend:
    """For each episode, on average."""

    calls: float
    tokens: float | None
    cost: float | None


@dataclass(frozen=True, slots=True)
class Summary:
    episodes: int
    results: Mapping[str, Share]
    counts: Mapping[str, int]
    spend: Spend
    """On every call: to act, to reflect and to try lessons out."""
    acting: Spend


@dataclass(frozen=True, slots=True)
class EpisodeLine:
    number: int
    summary: str
    result: str
    counts: Mapping[str, int]
    mistakes: Sequence[str]
    spend: Spend
    rules_alone: Mapping[str, float] | None


@dataclass(frozen=True, slots=True)
class LessonLine:
    text: str
    condition: str
    action: str
    failures: Sequence[str]
    record: Sequence[Use]


@dataclass(frozen=True, slots=True, kw_only=True)
class Setup:
    agent: str
    memory: Memory
    seed: int
    most_runs: int
    model: str
    settings: Settings | None
    parent: str
    given: Sequence[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    format: int = FORMAT
    setup: Setup
    runs: Sequence[Summary]
    total: Summary
    escalated: bool
    lessons: Sequence[LessonLine]
    rules: Sequence[Rule]
    rules_alone: Mapping[str, float] | None
    proof: str | None
    episodes: Sequence[EpisodeLine]
    events: Sequence[Event]
    version: str | None = None
    """The file that holds what was learned, if anything was."""
    transcripts: str | None = None

    @property
    def standin(self) -> bool:
        return not is_real(self.setup.model)


def report(setup: Setup, course: Course, learned: Learned) -> Report:
    talks = learned.session.talks
    everything = [played for run in learned.runs for played in run]
    return Report(
        setup=setup,
        runs=[_tally(run, course, talks) for run in learned.runs],
        total=_tally(everything, course, talks),
        escalated=learned.escalated,
        lessons=[_lesson(lesson) for lesson in learned.lessons],
        rules=learned.rules,
        rules_alone=everything[-1].rules_alone,
        proof=course.verifier.scope if course.verifier else None,
        episodes=[_episode(played, talks) for played in everything],
        events=[event for event in learned.session.events if event.kind != "played"],
    )


def transcript(talks: Sequence[Talk]) -> Transcript:
    """The steps of several conversations as one, for their totals."""
    return Transcript("", "", {}, [step for talk in talks for step in talk.episode.steps])


def _tally(run: Sequence[Played], course: Course, talks: Sequence[Talk]) -> Summary:
    results = Counter(played.review.result for played in run)
    counts: Counter[str] = Counter()
    for played in run:
        counts.update(played.review.counts)
    return Summary(
        episodes=len(run),
        results={name: _share(results[name], len(run)) for name in (*course.results, *results)},
        counts=dict(counts),
        spend=_spend(run, talks),
        acting=_spend(run, [talk for talk in talks if talk.purpose == "act"]),
    )


def _share(count: int, of: int) -> Share:
    interval = pass_rate([1] * count + [0] * (of - count))
    return Share(count, interval.low, interval.high)


def _spend(run: Sequence[Played], talks: Sequence[Talk]) -> Spend:
    numbers = {played.number for played in run}
    spent = transcript([talk for talk in talks if talk.number in numbers])
    return Spend(
        calls=len(spent.model_steps) / len(run),
        tokens=None if spent.usage is None else spent.usage.total / len(run),
        cost=None if spent.cost is None else spent.cost / len(run),
    )


def _episode(played: Played, talks: Sequence[Talk]) -> EpisodeLine:
    return EpisodeLine(
        number=played.number,
        summary=played.outcome.summary,
        result=played.review.result,
        counts=dict(played.review.counts),
        mistakes=[mistake.problem.detail for mistake in played.review.mistakes],
        spend=_spend([played], talks),
        rules_alone=played.rules_alone,
    )


def _lesson(lesson: Lesson) -> LessonLine:
    failures = [failure.problem.detail for failure in lesson.failures]
    return LessonLine(lesson.text, lesson.condition, lesson.action, failures, lesson.record)
