"""Gates the working tree against a git ref: picks the base, and the lock to hold it to."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ratchet._errors import InputError
from ratchet._gate.live import concluded
from ratchet._gate.reverting import MARK
from ratchet._gate.session import GateOptions
from ratchet._gate.verdict import Accepted, Verdict
from ratchet._ref import verdicts
from ratchet._ref.accept import falls
from ratchet._ref.change import Change
from ratchet._ref.demands import Demands
from ratchet._ref.gating import RefGate
from ratchet._ref.lock import NAME, Lock, text_digest
from ratchet._runner.process import Workspace
from ratchet._runner.settings import matches
from ratchet._runner.trees import Repository


@contextmanager
def gate_ref(options: GateOptions, ref: str, candidate: str | None) -> Iterator[Verdict]:
    """The base runs in a copy of the ref, on the code and the model that it had there."""
    config = options.config.parent.resolve() / options.config.name
    if not config.is_file():
        raise InputError(f"There is no config at {options.config}. Name one with -c.")
    repository = Repository.around(config.parent)
    if not repository.holds(commit := repository.commit(ref), config):
        raise InputError(f"{config.name} is not in {ref}. Commit it there, or use --base LABEL.")
    changed = {*repository.changes(commit)} - {path.resolve() for path in options.settings.outputs}
    ignored = options.settings.flags.ignore
    if all(matches(str(path.relative_to(repository.root)), ignored) for path in changed):
        yield verdicts.unchanged(ref)
        return
    here = Workspace(repository.place(Path.cwd(), config.parent), repository.import_path())
    with options.open(f"{commit} {candidate or ''}", here) as runner:
        change = Change(runner, options, repository, commit, ref)
        yield concluded(_verdict(change, config.with_name(NAME), candidate), runner, MARK)


def _verdict(change: Change, path: Path, candidate: str | None) -> Verdict:
    """To delete the lock changes nothing: the ref's still holds."""
    lock = Lock.read(path)
    old = _lock_at(change.repository, change.commit, path, may_be_damaged=bool(lock))
    lock, old = (x if x and x.config == change.now.config.name else None for x in (lock, old))
    weakened = change.weakened(Demands.of(change.then) if change.is_beyond_prompts else None)
    if lock and lock != old:
        verdict = _since_accepting(change, lock, path, candidate)
        accepted = Accepted(lock.reason, [*weakened, *falls(old, lock)])
        if verdict.verdict == "pass" and accepted.changes:
            verdict = replace(verdict, reason=f"A person has accepted this. {verdict.reason}")
        return replace(verdict, accepted=accepted)
    if weakened and not change.options.cases:
        return verdicts.weaker(weakened, change.options)
    level = change.repository.log(path, change.commit)[0][0] if old else change.commit
    return RefGate(change, old, None if change.starts_at(level) else level).verdict(candidate)


def _since_accepting(from_ref: Change, lock: Lock, path: Path, candidate: str | None) -> Verdict:
    """What a person accepted is the base. A commit of it may hold later edits too."""
    repository, options = from_ref.repository, from_ref.options
    commit = next((commit for commit, *_ in repository.log(path)), None)
    if lock.tree and repository.has(lock.tree):
        change = from_ref.since(lock.tree, "accepted")
    elif commit and _lock_at(repository, commit, path, may_be_damaged=True) == lock:
        change = from_ref.since(commit, commit[:7])
    else:
        return verdicts.outdated("It was written in another clone, and is not committed.", options)
    if (weakened := change.weakened(lock.demands)) and not options.cases:
        return verdicts.weaker(weakened, options)
    measured = {level.text for level in lock.levels}
    if not measured.issuperset(map(text_digest, change.then.targets)):
        return verdicts.outdated("A prompt was edited before it was committed.", options)
    return RefGate(change, lock, unproved=change.commit != lock.tree).verdict(candidate)


def _lock_at(repository: Repository, commit: str, path: Path, may_be_damaged: bool) -> Lock | None:
    with suppress(*[InputError] * may_be_damaged):
        if text := repository.text(commit, path):
            return Lock.parse(text, f"{NAME} at {commit[:7]}")
    return None
