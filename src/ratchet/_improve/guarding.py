"""Proposes guards on tool calls: those that the search finds, and those that the model writes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ratchet._guards import writing
from ratchet._guards.replay import Recording, Replay, recordings, replay
from ratchet._guards.search import search
from ratchet._improve.lessons import Lessons
from ratchet._improve.proposers import Observations, Proposer
from ratchet._models.interface import Model
from ratchet._results.records import Run
from ratchet._revise import placing
from ratchet._revise.limits import Limits
from ratchet._revise.parent import PARSERS
from ratchet._revise.proposal import Edit, RefusalError
from ratchet._revise.reviser import Draft
from ratchet._revise.spending import Bill
from ratchet._rules.source import AUTHORS, Rule, read_section, write_section
from ratchet._terminal import plural
from ratchet._versions import split_rules

UNAPPLIED = (
    "The agent made a call that this guard refuses, so it does not apply its version's guards. "
    "See ratchet.guarded in docs/guards.md."
)
_FAILURES = 12
"""A guard is only as safe as the passing runs that come with them are many."""


def guard_proposers(model: Model | None, limits: Limits) -> list[Proposer]:
    """None for a chat prompt in JSON or YAML, which has no place for a `## Rules` section."""
    if limits.suffix in PARSERS:
        return []
    drafts = GuardDrafts(limits)
    return [SearchedGuards(drafts), *([WrittenGuards(model, drafts)] if model else [])]


@dataclass(slots=True)
class GuardDrafts:
    """What both proposers do with a verified guard."""

    limits: Limits
    are_applied: bool = True

    def draft(self, seen: Observations, verified: Replay, named: str = "") -> Draft:
        """With the guard, and without the lessons that it replaces."""
        guard, (instructions, section) = verified.guard, split_rules(seen.text)
        rules = [rule for rule in read_section(section) if rule.name != guard.name]
        stops = f"{plural(len(verified.in_failed), 'failed run')} of {len(verified.cases)} cases"
        why = (
            f"Adds the guard {guard.name}, {AUTHORS[guard.author]}. It would have stopped {stops}."
        )
        edits = [Edit("", guard.source, why, verified.cases)]
        for lesson in _replaced(seen, verified, named):
            instructions = placing.undo(instructions, Edit("", lesson, "", []), self.limits.suffix)
            edits.append(Edit(lesson, "", f"The guard {guard.name} replaces it.", []))
        after = f"{instructions.rstrip()}\n\n{write_section([*rules, guard])}"
        proposer, objection = f"guard {guard.author}", partial(self._objection, guard)
        draft = Draft(seen.text, after, "revised", why, edits, proposer=proposer, guard=guard)
        try:
            self.limits.check_rules(seen.text, after)
        except RefusalError as error:
            return replace(draft, after=None, status="refused", rationale=str(error))
        return replace(draft, objection=objection)

    def _objection(self, guard: Rule, runs: Sequence[Run]) -> str | None:
        """Unapplied, a guard is only more text in the prompt, and a gain would not be its own."""
        [replayed] = replay([guard], recordings(runs))
        self.are_applied &= not any(
            f.succeeded for f in (*replayed.in_failed, *replayed.in_passing)
        )
        return None if self.are_applied else UNAPPLIED


class SearchedGuards:
    name = "guard search"

    def __init__(self, drafts: GuardDrafts) -> None:
        self._drafts = drafts
        self._tried: set[str] = set()

    def failures(self, runs: Sequence[Run]) -> int:
        return _FAILURES

    def propose(self, seen: Observations) -> Iterator[Draft]:
        for found in search(_recorded(seen)) if self._drafts.are_applied else ():
            if found.guard.name not in self._tried and found.guard.source not in seen.text:
                self._tried.add(found.guard.name)
                yield self._drafts.draft(seen, found)
                return


class WrittenGuards:
    name = "guard model"

    def __init__(self, model: Model, drafts: GuardDrafts) -> None:
        self._model, self._drafts = model, drafts
        self._shown: set[str] = set()

    def failures(self, runs: Sequence[Run]) -> int:
        return _FAILURES

    def propose(self, seen: Observations) -> Iterator[Draft]:
        if not self._drafts.are_applied:
            return
        recorded = _recorded(seen)
        unshown = {run.id for run in seen.runs if run.case.id not in self._shown}
        if not (questions := writing.questions([r for r in recorded if r.run.id in unshown])):
            return
        self._shown |= {each.run.case.id for each in questions[0]}
        written = writing.write(self._model, seen.text, questions[0], recorded)
        if written.verified:
            draft = self._drafts.draft(seen, written.verified, written.replaces)
        elif written.refusal:
            draft = Draft(seen.text, None, "refused", written.refusal, ())
        else:
            draft = Draft(seen.text, None, "unchanged", "No tool call was at fault.", ())
        bill = Bill.of(written.replies)
        yield replace(draft, tokens=bill.tokens, cost=bill.cost, proposer=self.name)


def _recorded(seen: Observations) -> list[Recording]:
    return recordings([*seen.runs, *seen.other_runs])


def _replaced(seen: Observations, verified: Replay, named: str) -> list[str]:
    """The lesson that the author names, and those of whose cases the guard stops every one."""
    section = re.search(rf"^{placing.LESSONS}\n\n?((?:- .*\n?)+)", seen.text, re.MULTILINE)
    edits = (e for a in seen.attempts if a.proposer == Lessons.name for e in a.edits)
    covered = {edit.new for edit in edits if edit.cases and {*edit.cases} <= {*verified.cases}}
    covered.add(f"- {named.strip().removeprefix('- ')}")
    return [line for line in section[1].splitlines() if line in covered] if section else []
