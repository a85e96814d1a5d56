"""Tests what a course taught on tasks that it never set, by the same trial as `improve`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ratchet._agent.steps import Transcript
from ratchet._improve.confirm import FEWEST_CASES, HIGHER, confirm
from ratchet._improve.report import HeldOut
from ratchet._improve.split import Split
from ratchet._improve.training import Candidate
from ratchet._learn.loop import Learned
from ratchet._learn.session import Session
from ratchet._results.records import Case, Column, Origin, Run
from ratchet._revise.reviser import Draft, Goal
from ratchet._versions import split_rules


@dataclass(frozen=True, slots=True)
class Judgement:
    is_version: bool
    reason: str
    held_out: HeldOut | None = None


def judge(learned: Learned, start: str) -> Judgement:
    if learned.escalated:
        return Judgement(False, "The failures did not stop. A person should look.")
    if learned.version == start:
        return Judgement(False, "Nothing was learned.")
    if len(tasks := _unseen(learned)) < FEWEST_CASES:
        return Judgement(True, "It is not confirmed, as the course has too few tasks to hold out.")
    cases = [Case(f"held-out {n}", "", True, False, task) for n, task in enumerate(tasks, 1)]
    goals: list[Goal] = ["accuracy", "cost"] if learned.rules else ["accuracy"]
    steps = [Draft(start, learned.version, "revised", "", (), goal=goal) for goal in goals]
    finalist = Candidate(learned.version, steps)
    found = confirm(_Runs(learned.session), start, finalist, Split([], cases, True), HIGHER)
    finding = found.finding
    return Judgement(finding.outcome == "pass", finding.reason, HeldOut.of(found.evidence, cases))


def _unseen(learned: Learned) -> list[Any]:
    """The course's own, or else those of the round after its last."""
    course, seed = learned.session.course, learned.session.seed
    seen = [played.task for run in learned.runs for played in run]
    try:
        tasks = course.holdout(seed) if course.holdout else course.tasks(seed, course.runs + 1)
    except LookupError:  # A course may list its rounds.
        return []
    return [task for task in tasks if task not in seen]


@dataclass(frozen=True, slots=True)
class _Runs:
    session: Session

    def run(self, jobs: Sequence[tuple[str, Case]]) -> list[Run]:
        return [self._play(text, case) for text, case in jobs]

    def runs_left(self) -> int:
        return self.session.runs_left

    def _play(self, text: str, case: Case) -> Run:
        session = self.session
        session.number += 1
        episode = session.episode("confirm", *split_rules(text))
        outcome, review = session.course.play(episode, case.input)
        transcript = Transcript(outcome.summary, episode.model.name, {}, episode.steps)
        return Run(
            id=str(session.number),
            column=Column("", "", text, Origin("", ())),
            case=case,
            status="passed" if review.passed else "failed",
            checks=[],
            error=None,
            output=outcome.summary,
            transcript=transcript,
            usage=transcript.usage,
            seconds=None,  # A reply from the store takes none, so a repeat would differ.
            cost=transcript.cost,
        )
