"""Gates the working tree against a git ref, and against the lock."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from ratchet._errors import InputError
from ratchet._gate import lock as locks
from ratchet._gate import records
from ratchet._gate.accept import falls
from ratchet._gate.audit import loosened
from ratchet._gate.change import Change
from ratchet._gate.demands import Demands
from ratchet._gate.live import Matchup, concluded, gate_live
from ratchet._gate.lock import Lock
from ratchet._gate.reverting import MARK, find_blame
from ratchet._gate.session import GateOptions
from ratchet._gate.verdict import Accepted, Policy, Verdict
from ratchet._results.records import Run
from ratchet._results.rows import CRASH
from ratchet._runner.process import Workspace
from ratchet._runner.runner import Runner
from ratchet._runner.settings import matches
from ratchet._runner.trees import Repository
from ratchet._terminal import clip, listing

_WEAKER = "The change removes or alters what the suite asks. A person must accept that."


@contextmanager
def gate_ref(options: GateOptions, ref: str, candidate: str | None) -> Iterator[Verdict]:
    """The base runs in a copy of the ref, on the code and the model that it had there."""
    config = options.config.parent.resolve() / options.config.name
    if not config.is_file():
        raise InputError(f"There is no config at {options.config}. Name one with -c.")
    repository = Repository.around(config.parent)
    if not repository.holds(commit := repository.commit(ref), config):
        raise InputError(f"{config.name} is not in {ref}. Commit it there, or use --base LABEL.")
    outputs = [path.resolve() for path in options.settings.outputs]
    changed = (
        p.relative_to(repository.root) for p in repository.changes(commit) if p not in outputs
    )
    if all(matches(str(path), options.settings.flags.ignore) for path in changed):
        yield _unchanged(ref)
        return
    here = Workspace(repository.place(Path.cwd(), config.parent), repository.import_path())
    with options.open(f"{commit} {candidate or ''}", here) as runner:
        verdict = _RefGate(runner, options, repository, candidate).verdict(commit, ref)
        yield concluded(verdict, runner, MARK)


class _RefGate:
    def __init__(
        self, runner: Runner, options: GateOptions, repository: Repository, candidate: str | None
    ) -> None:
        self._runner, self._options, self._repository = runner, options, repository
        self._candidate = candidate
        self._change = partial(Change, runner, options, repository)
        self._path = runner.suite.folder / locks.NAME

    def verdict(self, commit: str, ref: str) -> Verdict:
        """To delete the lock changes nothing: the ref's still holds."""
        text = self._repository.text(commit, self._path)
        lock, change = Lock.read(self._path), self._change(commit, ref)
        old = (
            Lock.parse(text, f"{locks.NAME} at {ref}")
            if text and self._parses(text, lock)
            else None
        )
        weakened = change.weakened(Demands.of(change.then))
        if lock and lock != old:
            accepted = Accepted(lock.reason, [*weakened, *falls(old, lock)])
            verdict = self._since_accepting(lock, change)
            if verdict.verdict == "pass" and accepted.changes:
                verdict = replace(verdict, reason=f"A person has accepted this. {verdict.reason}")
            return replace(verdict, accepted=accepted)
        if weakened and not self._options.cases:
            return self._weaker(weakened)
        level = self._repository.log(self._path, commit)[0][0] if old else commit
        return self._gate(change, old, None if change.same_as(level) else level)

    def _since_accepting(self, lock: Lock, from_ref: Change) -> Verdict:
        """What a person accepted is the base. A commit of it may hold later edits too."""
        repository = self._repository
        exact = bool(lock.tree and repository.has(lock.tree))
        commits = [commit for commit, *_ in repository.log(self._path)[:1]]
        held = [c for c in commits if self._holds(c, lock)]
        if not (base := lock.tree if exact else next(iter(held), None)):
            return self._outdated("It was written in another clone, and is not committed.")
        change = self._change(base, "accepted" if exact else base[:7], from_ref.settings, exact)
        if (weakened := change.weakened(lock.demands)) and not self._options.cases:
            return self._weaker(weakened)
        texts = {(level.provider, level.text) for level in lock.levels}
        if any((c.provider, locks.text_digest(c)) not in texts for c in change.then.targets):
            return self._outdated("A prompt was edited between the measurement and its commit.")
        return self._gate(change, lock, None, unproved=not exact)

    def _gate(
        self, change: Change, lock: Lock | None, level: str | None, unproved: bool = False
    ) -> Verdict:
        """The worst verdict of the columns that the change reaches, with a note of each other."""
        policy = self._options.policy.with_margin(change.settings.margin)
        matchups = change.matchups(self._candidate, unproved)
        if doubt := change.doubt(matchups):
            return Verdict(doubt.outcome, doubt.reason, notes=change.notes)
        verdicts = []
        for matchup in matchups:
            verdict = self._one(
                change, matchup, policy.shared(len(matchups)), lock, level, unproved
            )
            verdicts.append((verdict, matchup.labels))
            if verdict.verdict != "pass":
                break
        if not verdicts:
            return replace(_unchanged(change.ref), notes=change.notes)
        verdicts.sort(
            key=lambda v: (v[0].verdict != "pass", bool(v[0].cases), v[0].could_miss or 0)
        )
        worst, _ = verdicts.pop()
        passed = [f"{new} passed against {old}. {v.reason}" for v, (old, new) in verdicts]
        waiting = [matchup.labels[1] for matchup in matchups[len(verdicts) + 1 :]]
        unreached = [f"Still to be gated: {listing(waiting)}"] if waiting else []
        return replace(worst, notes=[*change.notes, *worst.notes, *passed, *unreached])

    def _one(
        self,
        change: Change,
        matchup: Matchup,
        policy: Policy,
        lock: Lock | None,
        level: str | None,
        unproved: bool,
    ) -> Verdict:
        runner, options, base = self._runner, self._options, matchup.columns[0]
        stored = records.BaseRuns(runner, change.then, base, options.fresh or unproved)
        usable = lock and lock.model == policy.model
        locked = records.recorded(lock, change.then, matchup) if lock and usable else {}
        if not options.cases:
            opened = (
                partial(self._against_level, level, change, matchup) if level and locked else None
            )
            matchup = replace(
                matchup, record=records.merged(locked, not level, stored), level=opened
            )
        verdict, decided = gate_live(runner, matchup, policy, options.again)
        if not (match := verdict.match) or verdict.verdict == "inconclusive":
            return verdict
        if decided is not matchup:
            return replace(verdict, notes=[*verdict.notes, f"To lower the level: {self._accept}"])
        if verdict.verdict == "blocked":
            if options.blame:
                edits = change.edits(matchup)
                verdict = replace(verdict, blame=find_blame(runner, matchup, verdict, *edits))
        elif crash := _always_crashed(match.base):
            reason = f"The base crashed in every run, so nothing was compared: {crash}"
            return replace(verdict, verdict="inconclusive", reason=reason, settle=self._accept)
        elif doubt := change.isolation.after_runs():
            return Verdict(doubt.outcome, doubt.reason)
        elif change.is_beyond_prompts and (
            cases := loosened(runner, change.then, matchup, match.candidate)
        ):
            return self._weaker(
                [f"Checks that pass what they failed ({len(cases):,}): {listing(cases)}"]
            )
        elif unproved and (not usable or records.has_fallen(locked, match.candidate)):
            return self._outdated("Its commit does worse than it records, or on another model.")
        elif records.has_risen(locked, match.candidate):
            note = f"It does better than the lock. To raise the level: {self._accept}"
            verdict = replace(verdict, notes=[*verdict.notes, note])
        if lock and not usable:
            note = f"The level is not held, as the lock has another model. Renew it: {self._accept}"
            verdict = replace(verdict, notes=[*verdict.notes, note])
        if not options.cases:
            runner.afterwards.append(partial(stored.add, match.base))
        return verdict

    def _against_level(self, commit: str, change: Change, matchup: Matchup) -> Matchup | None:
        return self._change(commit, commit[:7], change.settings).in_place_of(change, matchup)

    def _holds(self, commit: str, lock: Lock) -> bool:
        text = self._repository.text(commit, self._path)
        return bool(text and Lock.parse(text, locks.NAME) == lock)

    def _parses(self, text: str, replacement: Lock | None) -> bool:
        """A damaged lock in the ref is an error, unless the change replaces it."""
        try:
            Lock.parse(text, locks.NAME)
        except InputError:
            return not replacement
        return True

    def _weaker(self, weakened: Sequence[str]) -> Verdict:
        return Verdict("blocked", _WEAKER, weakened=weakened, settle=self._accept)

    def _outdated(self, why: str) -> Verdict:
        reason = f"{locks.NAME} does not describe this change. {why}"
        return Verdict("inconclusive", reason, settle=self._accept)

    @property
    def _accept(self) -> str:
        options, flags = self._options, self._options.settings.flags
        named = {
            "--model": options.policy.model,
            "--prepare": flags.prepare,
            "--serve": flags.serve,
        }
        words = [word for name, value in named.items() if value for word in (name, value)]
        return shlex.join(["ratchet", "accept", "-c", os.path.relpath(options.config), *words])


def _always_crashed(runs: Sequence[Run]) -> str | None:
    """As it may for want of a file that was never committed."""
    crashes = [check.reason for run in runs for check in run.checks if check.name == CRASH]
    return (
        clip(crashes[0], 300)
        if len({run.case for run in runs}) > 1 and len(crashes) == len(runs)
        else None
    )


def _unchanged(ref: str) -> Verdict:
    return Verdict("pass", f"Nothing that a run depends on has changed since {ref}.")
