"""Opens a config, and gates two of its columns, or its working tree against a git ref."""

import os
import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

from ratchet._errors import InputError
from ratchet._gate import changes
from ratchet._gate.live import Matchup, concluded, gate_live
from ratchet._gate.saved import pick
from ratchet._gate.verdict import Policy, Verdict
from ratchet._runner.process import Workspace
from ratchet._runner.runner import Runner, RunSettings, open_runner
from ratchet._runner.sources import Sources
from ratchet._runner.store import Job
from ratchet._runner.suite import Suite
from ratchet._runner.trees import Repository, Version
from ratchet._terminal import listing


@dataclass(frozen=True, slots=True)
class GateOptions:
    """What `ratchet gate -c` was asked."""

    config: Path
    policy: Policy
    settings: RunSettings
    cases: Sequence[str]
    fresh: bool
    command: Sequence[str]
    """Names the config and the versions, to reproduce a case with."""
    again: Sequence[str]
    """As it was typed."""

    @property
    def resume(self) -> str:
        return shlex.join(self.again)

    def open(self, versions: str, workspace: Workspace) -> AbstractContextManager[Runner]:
        """A case that is named was picked for how it ran, so those runs cannot speak for it."""
        job = Job(" ".join(["gate", versions, *self.cases]), f"gate {self.cases or ''}", self.fresh)
        settings = replace(self.settings, workspace=workspace.with_model(self.policy.model))
        return open_runner(self.config, job, settings)


@contextmanager
def gate_columns(options: GateOptions, base: str, candidate: str) -> Iterator[Verdict]:
    """Report the verdict inside the block. Until that has ended, the same command resumes."""
    with options.open(f"{base} {candidate}", Workspace()) as runner:
        yield _between(runner, options, base, candidate)


@contextmanager
def gate_ref(
    options: GateOptions, ref: str, candidate: str | None, ignored: Sequence[str]
) -> Iterator[Verdict]:
    """The base runs in a copy of the ref, on the code and the model that it had there."""
    config = options.config.parent.resolve() / options.config.name
    if not config.is_file():
        raise InputError(f"There is no config at {options.config}. Name one with -c.")
    repository = Repository.around(config.parent)
    if not repository.holds(commit := repository.commit(ref), config):
        raise InputError(f"{config.name} is not in {ref}. Commit it there, or use --base LABEL.")
    outputs = [path.resolve() for path in options.settings.outputs]
    changed = [path for path in repository.changes(commit) if path not in outputs]
    if not (changed := _without(ignored, changed, repository.root)):
        yield _unchanged(ref)
        return
    cwd = repository.place(Path.cwd(), config.parent)
    here = Workspace(cwd, repository.import_path(repository.root))
    with options.open(f"{commit} {candidate or ''}", here) as runner:
        then = runner.add_version(Version(commit), f"@{ref}")
        if shared := [path for path in then.origin.paths() if path.resolve() in changed]:
            raise InputError(f"{ref} reads {shared[0]} from the working tree. Use a relative path.")
        # A change may not widen what its own gate skips.
        changed = _without({*then.ignore} & {*runner.suite.ignore}, changed, repository.root)
        yield _against(runner, options, then, ref, candidate, changed, repository.root)


def _without(patterns: Collection[str], paths: Sequence[Path], root: Path) -> list[Path]:
    names = ((path, str(path.relative_to(root))) for path in paths)
    return [path for path, name in names if not any(fnmatch(name, each) for each in patterns)]


def _between(runner: Runner, options: GateOptions, base: str, candidate: str) -> Verdict:
    table = runner.suite.table
    if not table.runs:
        return Verdict("inconclusive", "The config yields no cases.", settle=options.resume)
    before, after = pick(table, base, candidate)
    labels = table.label(before), table.label(after)
    if alone := set(runner.cases(before)) ^ set(runner.cases(after)):
        names = listing(sorted(case.name for case in alone), 3)
        reason = f"The config runs only one of the two versions on {names}."
        return Verdict("inconclusive", reason, settle=options.resume)
    cases = {case: case for case in runner.cases(after)}
    matchup = Matchup((before, after), labels, cases, options.command).only(options.cases)
    return concluded(gate_live(runner, matchup, options.policy, options.again), runner)


def _against(
    runner: Runner,
    options: GateOptions,
    then: Suite,
    ref: str,
    candidate: str | None,
    changed: Sequence[Path],
    root: Path,
) -> Verdict:
    now, sources = runner.suite, Sources(runner.suite)
    gone = {now.folder / os.path.relpath(path, then.folder) for path in Sources(then).prompts}
    others = [p for p in changed if sources.matters(p) and (p.exists() or p.resolve() not in gone)]
    notes = [*changes.suite_notes(then, now), *_changed_files(sources, others, root)]
    bases = changes.counterparts(then, now, f"@{ref}")
    columns = [now.table.find(candidate)] if candidate and now.targets else list(now.targets)
    if alone := [now.table.label(column) for column in columns if column not in bases]:
        notes.append(f"Not gated, as {ref} has nothing to compare them with: {listing(alone)}")
    if len(alone) == len(columns):
        reason = "No case is in both the working tree and the ref."
        return Verdict("inconclusive", reason, settle=options.resume, notes=notes)

    matchups = []
    for column in columns:
        if (base := bases.get(column)) and (
            (base.text, then.targets[base].settings) != (column.text, now.targets[column].settings)
            or others
        ):
            labels = then.table.label(base), now.table.label(column)
            cases = changes.pair_cases(then.targets[base], now.targets[column])
            command = [*options.command, *(() if candidate else ("--candidate", labels[1]))]
            matchups.append(Matchup((base, column), labels, cases, command).only(options.cases))
    if not matchups:
        return concluded(replace(_unchanged(ref), notes=notes), runner)
    return concluded(_gate_all(runner, matchups, options, notes), runner)


def _unchanged(ref: str) -> Verdict:
    return Verdict("pass", f"Nothing that a run depends on has changed since {ref}.")


def _changed_files(sources: Sources, others: Sequence[Path], root: Path) -> Iterator[str]:
    graders = list(filter(sources.grades, others))
    for what, paths in (
        ("Graders changed, which may have loosened them", graders),
        ("Changed besides the prompts", [path for path in others if path not in graders]),
    ):
        if paths:
            yield f"{what}: {listing([str(path.relative_to(root)) for path in paths])}"


def _gate_all(
    runner: Runner, matchups: list[Matchup], options: GateOptions, notes: list[str]
) -> Verdict:
    """The worst verdict, with a note of each other one."""
    verdicts = []
    for matchup in matchups:
        verdict = gate_live(runner, matchup, options.policy.shared(len(matchups)), options.again)
        verdicts.append((verdict, matchup.labels))
        if verdict.verdict != "pass":
            break
    verdicts.sort(key=lambda found: (found[0].verdict != "pass", found[0].could_miss or 0))
    worst, _ = verdicts.pop()
    passed = [f"{new} passed against {old}." for _, (old, new) in verdicts]
    waiting = [matchup.labels[1] for matchup in matchups[len(verdicts) + 1 :]]
    unreached = [f"Still to be gated: {listing(waiting)}"] if waiting else []
    return replace(worst, notes=[*notes, *worst.notes, *passed, *unreached])
