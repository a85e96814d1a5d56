"""What a learning session came to, apart from how it is shown."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ratchet._agent.steps import ModelStep
from ratchet._improve.report import HeldOut
from ratchet._learn.course import Course
from ratchet._learn.holdout import Judgement
from ratchet._learn.lessons import Lesson, Use
from ratchet._learn.loop import Learned, Memory, Played
from ratchet._learn.session import Event, Talk
from ratchet._models.interface import Settings, is_real
from ratchet._revise.spending import Bill
from ratchet._rules.source import Rule
from ratchet._statistics.intervals import pass_rate

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Share:
    count: int
    low: float
    high: float
    """The ends of Wilson's 95% interval for its share."""


@dataclass(frozen=True, slots=True)
class PerEpisode:
    calls: float
    tokens: float | None
    cost: float | None


@dataclass(frozen=True, slots=True)
class RunSummary:
    episodes: int
    results: Mapping[str, Share]
    counts: Mapping[str, int]
    spend: PerEpisode
    """On every call: to act, to reflect and to try lessons out."""
    acting: PerEpisode


@dataclass(frozen=True, slots=True)
class EpisodeSummary:
    number: int
    summary: str
    result: str
    counts: Mapping[str, int]
    mistakes: Sequence[str]
    spend: PerEpisode
    rules_alone: Mapping[str, float] | None


@dataclass(frozen=True, slots=True)
class LessonSummary:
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
    runs: Sequence[RunSummary]
    total: RunSummary
    escalated: bool
    lessons: Sequence[LessonSummary]
    rules: Sequence[Rule]
    rules_alone: Mapping[str, float] | None
    proof: str | None
    episodes: Sequence[EpisodeSummary]
    events: Sequence[Event]
    reason: str
    """Why a version is written, or none."""
    held_out: HeldOut | None
    spent: Bill
    """On everything, the held-out tasks too."""
    version: str | None = None
    finalist: str | None = None
    """Where what was learned is kept, if it is no version."""
    transcripts: str | None = None

    @property
    def standin(self) -> bool:
        return not is_real(self.setup.model)


def report(setup: Setup, learned: Learned, judgement: Judgement) -> Report:
    course = learned.session.course
    everything = [played for run in learned.runs for played in run]
    return Report(
        setup=setup,
        runs=[_run(run, course) for run in learned.runs],
        total=_run(everything, course),
        escalated=learned.escalated,
        lessons=[_lesson(lesson) for lesson in learned.lessons],
        rules=learned.rules,
        rules_alone=everything[-1].rules_alone,
        proof=course.verifier.scope if course.verifier else None,
        episodes=[_episode(played) for played in everything],
        events=[event for event in learned.session.events if event.kind != "played"],
        reason=judgement.reason,
        held_out=judgement.held_out,
        spent=bill(learned.session.talks),
    )


def bill(talks: Sequence[Talk]) -> Bill:
    return Bill.of([s for talk in talks for s in talk.episode.steps if isinstance(s, ModelStep)])


def _run(run: Sequence[Played], course: Course) -> RunSummary:
    results = Counter(played.review.result for played in run)
    counts: Counter[str] = Counter()
    for played in run:
        counts.update(played.review.counts)
    talks = [talk for played in run for talk in played.talks]
    return RunSummary(
        episodes=len(run),
        results={name: _share(results[name], len(run)) for name in (*course.results, *results)},
        counts=dict(counts),
        spend=_per_episode(talks, len(run)),
        acting=_per_episode([talk for talk in talks if talk.purpose == "act"], len(run)),
    )


def _share(count: int, of: int) -> Share:
    interval = pass_rate([1] * count + [0] * (of - count))
    return Share(count, interval.low, interval.high)


def _per_episode(talks: Sequence[Talk], episodes: int) -> PerEpisode:
    spent = bill(talks)
    return PerEpisode(
        calls=spent.calls / episodes,
        tokens=None if spent.tokens is None else spent.tokens.total / episodes,
        cost=None if spent.cost is None else spent.cost / episodes,
    )


def _episode(played: Played) -> EpisodeSummary:
    return EpisodeSummary(
        number=played.number,
        summary=played.outcome.summary,
        result=played.review.result,
        counts=dict(played.review.counts),
        mistakes=[mistake.problem.detail for mistake in played.review.mistakes],
        spend=_per_episode(played.talks, 1),
        rules_alone=played.rules_alone,
    )


def _lesson(lesson: Lesson) -> LessonSummary:
    failures = [failure.problem.detail for failure in lesson.failures]
    return LessonSummary(lesson.text, lesson.condition, lesson.action, failures, lesson.record)
