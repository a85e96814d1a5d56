"""The checked memory. A lesson is judged by what it makes the model do, never by its wording."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from ratchet._learn import reflector
from ratchet._learn.course import Mistake, Review
from ratchet._learn.lessons import Lesson, Use, write_lessons
from ratchet._learn.session import EventKind, Session

MOST = 8
"""Lessons that are learned. With the limit on each, this fixes the prompt's size."""
SATURATED = 3
"""Lessons in a row, on one kind of mistake, that add nothing."""


class Notebook:
    def __init__(self, session: Session, lessons: Sequence[Lesson]) -> None:
        self.lessons = list(lessons)
        self._session = session
        self._fruitless: Counter[str] = Counter()
        self._refused: dict[str, str] = {}

    def reopen(self) -> None:
        """A new round lifts the pause that saturation set."""
        self._fruitless.clear()

    def append(self, summary: str, mistake: Mistake | None) -> None:
        """The study's own memory: a lesson from every episode, with no check and no limit."""
        if (lesson := reflector.draw(self._session, summary, mistake)) and lesson.text:
            self.lessons.append(lesson)
            self._session.note("stored", lesson.text)

    def credit(self, review: Review) -> None:
        """Bring each record up to date, and let go of the lessons that have stopped helping."""
        made = {mistake.label for mistake in review.mistakes if not mistake.by_rule}
        for lesson in list(self.lessons):
            if lesson.labels & {*made, *review.avoided}:
                self._mark(lesson, helped=not lesson.labels & made)
            if lesson.faded:
                self.remove(lesson, "decay", "It has stopped helping.")

    def reflect(self, summary: str, mistake: Mistake) -> None:
        if self._fruitless[mistake.label] >= SATURATED:
            return
        refused = self._refused.pop(mistake.label, None)
        lesson = reflector.draw(self._session, summary, mistake, refused)
        if lesson is None:
            self._session.note("structure", "The reflector's reply held no lesson.")
        elif refusal := self._admit(lesson):
            self._refused[mistake.label] = f"{lesson.text} {refusal[1]}"
            self._session.note(refusal[0], self._refused[mistake.label])
        else:
            self._fruitless[mistake.label] = 0
            return
        self._fruitless[mistake.label] += 1
        if self._fruitless[mistake.label] == SATURATED:
            self._session.note("saturation", f"No more lessons on {mistake.label} in this round.")
            if pair := self._closest_pair():
                self._merge(pair)

    def remove(self, lesson: Lesson, kind: EventKind, why: str) -> None:
        self.lessons.remove(lesson)
        self._session.note(kind, f"{lesson.text} {why}")

    def _admit(self, lesson: Lesson) -> tuple[EventKind, str] | None:
        """Store the lesson, or say which check refuses it. The cheapest checks come first."""
        if flaw := lesson.flaw():
            return "structure", flaw
        if any(lesson.text == each.text for each in self.lessons):
            return "restated", "It is stored already."
        if objection := reflector.objection(self._session, lesson):
            return "self-critique", objection
        probes = self._session.course.probes(lesson.failures[0])
        before = [self._right(self.lessons, task, lesson) for task in probes]
        if self.lessons and all(before):
            return "restated", "The stored lessons have the same effect."
        after = [self._right([*self.lessons, lesson], task, lesson) for task in probes]
        if any(was and not now for was, now in zip(before, after, strict=True)):
            return "validation", "It spoils a case that went right without it."
        wrong = [task for task, was in zip(probes, before, strict=True) if not was]
        lesson.proofs = [
            task for task, was, now in zip(probes, before, after, strict=True) if now > was
        ]
        if lesson.proofs:
            rival = self._overruled_by(lesson)
        elif wrong and (rival := self._overruling(lesson, wrong[0])):
            lesson.proofs = wrong[:1]
            self._mark(rival, helped=False)
        else:
            return "validation", "It puts no case right."
        self._store(lesson, rival)
        return None

    def _store(self, lesson: Lesson, rival: Lesson | None) -> None:
        for _ in lesson.proofs:
            self._mark(lesson, helped=True)
        self.lessons.append(lesson)
        self._session.note("stored", lesson.text)
        if rival:
            self._session.note("contradiction", f"{lesson.text} It opposes: {rival.text}")
            self._keep_one([rival, lesson], "The opposing lesson has the better record.")
        if len(self._learned()) > MOST:
            self._keep_one(self._closest_pair(), "The memory is full.")

    def _overruled_by(self, new: Lesson) -> Lesson | None:
        """A stored lesson that stops working once the new one is read too."""
        for old in self._learned():
            if not self._right([*self.lessons, new], old.proofs[0], old):
                return old
        return None

    def _overruling(self, new: Lesson, task: Any) -> Lesson | None:
        """A stored lesson that keeps the new one from working, as it does alone."""
        if self.lessons and self._right([new], task, new):
            return next((o for o in self.lessons if not self._right([o, new], task, new)), None)
        return None

    def _keep_one(self, pair: Sequence[Lesson], why: str) -> None:
        if not self._merge(pair):
            self.remove(min(pair, key=lambda lesson: lesson.strength), "consolidation", why)

    def _merge(self, pair: Sequence[Lesson]) -> bool:
        """Replace two lessons with one, if it does the work of both."""
        merged = reflector.merge(self._session, pair)
        if merged is None or merged.flaw():
            return False
        lessons = [*(each for each in self.lessons if each not in pair), merged]
        proved = [each for each in pair if each.proofs]
        if not all(self._right(lessons, each.proofs[0], each) for each in proved):
            return False
        merged.proofs = [task for each in proved for task in each.proofs]
        merged.record = max(pair, key=lambda lesson: lesson.strength).record
        self.lessons = lessons
        replaced = " ".join(each.text for each in pair)
        self._session.note("consolidation", f"{merged.text} It replaces: {replaced}")
        return True

    def _closest_pair(self) -> Sequence[Lesson]:
        """Two lessons about the same kind of mistake if there are any, and the weakest such."""
        return min(
            combinations(self._learned(), 2),
            key=lambda two: (not two[0].labels & two[1].labels, two[0].strength + two[1].strength),
            default=(),
        )

    def _learned(self) -> list[Lesson]:
        return [lesson for lesson in self.lessons if lesson.proofs]

    def _right(self, lessons: Sequence[Lesson], task: Any, tested: Lesson) -> bool:
        """Run a task with these lessons and no rules, to see what the lessons do."""
        session = self._session
        episode = session.episode("probe", write_lessons(session.instructions, lessons))
        _, review = session.course.play(episode, task)
        return review.passed and not any(m.label in tested.labels for m in review.mistakes)

    def _mark(self, lesson: Lesson, helped: bool) -> None:
        lesson.record.append(Use(self._session.number, helped))
