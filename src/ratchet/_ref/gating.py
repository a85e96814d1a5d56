"""Gates each column that a change reaches, and doubts each pass before it stands."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ratchet._gate.live import Matchup, gate_live
from ratchet._gate.reverting import find_blame
from ratchet._gate.verdict import Match, Policy, Verdict
from ratchet._ref import matchups, records, verdicts
from ratchet._ref.audit import loosened
from ratchet._ref.change import Change
from ratchet._ref.lock import Lock
from ratchet._results.records import Run
from ratchet._results.rows import CRASH
from ratchet._statistics.pairs import Sample
from ratchet._terminal import clip, listing


@dataclass(frozen=True, slots=True)
class RefGate:
    change: Change
    lock: Lock | None
    level: str | None = None
    """The commit of the lock, where that is not the base."""
    unproved: bool = False
    """Whether the base is yet to show that it is what a new lock measured."""

    def verdict(self, candidate: str | None) -> Verdict:
        """The worst, with a note of each other one."""
        change = self.change
        planned, notes = matchups.plan(change, candidate, every=self.unproved)
        if doubt := change.doubt([matchup.columns for matchup in planned]):
            return Verdict(doubt.outcome, doubt.reason, notes=notes)
        if not planned:
            return replace(verdicts.unchanged(change.ref), notes=notes)
        policy = change.options.policy.with_margin(change.settings.margin).shared(len(planned))
        found = []
        for matchup in planned:
            found.append((verdict := self._one(matchup, policy), matchup.labels))
            if verdict.verdict != "pass":
                break
        waiting = [matchup.labels[1] for matchup in planned[len(found) :]]
        found.sort(key=lambda v: (v[0].verdict != "pass", bool(v[0].cases), v[0].could_miss or 0))
        worst, _ = found.pop()
        notes += worst.notes
        notes += [f"{new} passed against {old}. {each.reason}" for each, (old, new) in found]
        notes += [f"Still to be gated: {listing(waiting)}"] if waiting else []
        return replace(worst, notes=notes)

    @property
    def _usable_lock(self) -> Lock | None:
        same_model = self.lock and self.lock.model == self.change.options.policy.model
        return self.lock if same_model else None

    def _one(self, matchup: Matchup, policy: Policy) -> Verdict:
        change, runner, options = self.change, self.change.runner, self.change.options
        fresh = options.fresh or self.unproved
        stored = records.BaseRuns(runner, change.then, matchup.columns[0], fresh)
        locked = records.recorded(self._usable_lock, change.then, matchup)
        if not options.cases:
            matchup = replace(matchup, record=records.merged(locked, not self.level, stored))
            if self.level and locked:
                matchup = replace(matchup, level=partial(matchups.at, self.level, change, matchup))
        verdict, decided = gate_live(runner, matchup, policy, options.again)
        if not (match := verdict.match) or verdict.verdict == "inconclusive":
            return verdict
        if decided is not matchup:
            return replace(verdict, settle=verdicts.accept_command(options))
        if verdict.verdict == "pass":
            if objection := self._objection(matchup, match, locked):
                return objection
            verdict = replace(verdict, notes=[*verdict.notes, *self._of_level(match, locked)])
        elif options.blame:
            blame = find_blame(runner, matchup, verdict, *change.edits(*matchup.columns))
            verdict = replace(verdict, blame=blame)
        if not options.cases:
            runner.when_over(partial(stored.add, match.base))
        return verdict

    def _objection(
        self, matchup: Matchup, match: Match, locked: Mapping[str, list[Sample]]
    ) -> Verdict | None:
        change, options = self.change, self.change.options
        if crash := _always_crashed(match.base):
            reason = f"The base crashed in every run, so nothing was compared: {crash}"
            return Verdict("inconclusive", reason, settle=verdicts.accept_command(options))
        if doubt := change.isolation.after_runs():
            return Verdict(doubt.outcome, doubt.reason)
        if change.is_beyond_prompts:
            names = loosened(change.runner, change.then, matchup, match.candidate)
            found = f"Checks that pass what they failed ({len(names):,}): {listing(names)}"
            if names:
                return verdicts.weaker([found], options)
        if self.unproved and not self._usable_lock:
            return verdicts.outdated("It was measured on another model.", options)
        if self.unproved and records.has_fallen(locked, match.candidate):
            return verdicts.outdated("Its commit does worse than it records.", options)
        return None

    def _of_level(self, match: Match, locked: Mapping[str, list[Sample]]) -> Iterator[str]:
        accept = verdicts.accept_command(self.change.options)
        if records.has_risen(locked, match.candidate):
            yield f"It does better than the lock. To raise the level: {accept}"
        if self.lock and not self._usable_lock:
            yield f"The level is not held, as the lock has another model. To renew it: {accept}"


def _always_crashed(runs: Sequence[Run]) -> str | None:
    """As a base may for want of a file that was never committed."""
    crashes = [check.reason for run in runs for check in run.checks if check.name == CRASH]
    always = len(crashes) == len(runs) and len({run.case for run in runs}) > 1
    return clip(crashes[0], 300) if always else None
