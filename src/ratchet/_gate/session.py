"""Opens a config, and gates two of its columns, or its working tree against a git ref."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ratchet._errors import InputError
from ratchet._gate import changes
from ratchet._gate.checkout import Repository
from ratchet._gate.live import Contest, concluded, gate_live
from ratchet._gate.saved import pick
from ratchet._gate.verdict import Policy, Verdict
from ratchet._runner.budget import Budget
from ratchet._runner.process import HERE, Place
from ratchet._runner.progress import Progress
from ratchet._runner.runner import Runner, open_runner
from ratchet._runner.sources import is_code
from ratchet._runner.suite import Suite
from ratchet._terminal import listing


@dataclass(frozen=True, slots=True)
class Order:
    """What `ratchet gate -c` was asked."""

    config: Path
    policy: Policy
    budget: Budget
    cases: Sequence[str]
    workers: int | None
    fresh: bool
    outputs: Sequence[Path]
    command: Sequence[str]
    """Names the config and the versions, to reproduce a case with."""
    again: Sequence[str]
    """As it was typed."""

    @property
    def resume(self) -> str:
        return shlex.join(self.again)

    def open(self, versions: str, place: Place = HERE) -> AbstractContextManager[Runner]:
        return open_runner(
            self.config,
            " ".join(["gate", versions, *self.cases]),
            self.budget,
            model=self.policy.model,
            place=place,
            workers=self.workers,
            fresh=self.fresh,
            outputs=self.outputs,
            on_run=Progress(),
        )


@contextmanager
def gate_columns(order: Order, base: str, candidate: str) -> Iterator[Verdict]:
    """Report the verdict inside the block. Until that has ended, the same command resumes."""
    with order.open(f"{base} {candidate}") as runner:
        yield _between(runner, order, base, candidate)


@contextmanager
def gate_ref(
    order: Order, ref: str, candidate: str | None, ignored: Sequence[str]
) -> Iterator[Verdict]:
    """The base runs in a copy of the ref, on the code and the model that it had there."""
    config = order.config.parent.resolve() / order.config.name
    if not config.is_file():
        raise InputError(f"There is no config at {order.config}. Name one with -c.")
    repository = Repository.at(config.parent, ref)
    if not repository.holds(config):
        raise InputError(f"{config.name} is not in {ref}. Commit it there, or use --base LABEL.")
    outputs = [path.resolve() for path in order.outputs]
    if not (changed := [path for path in repository.changes(ignored) if path not in outputs]):
        yield _unchanged(ref)
        return
    # Each side runs at the same place in its own tree, so that their labels agree.
    cwd = Path.cwd() if Path.cwd().is_relative_to(repository.root) else config.parent
    here = Place(cwd, repository.import_path(repository.root))
    versions = f"{repository.commit} {candidate or ''}"
    with repository.copy() as tree, order.open(versions, here) as runner:
        old_config, old_cwd = (tree / path.relative_to(repository.root) for path in (config, cwd))
        old_cwd.mkdir(parents=True, exist_ok=True)
        then = runner.add_suite(old_config, f"@{ref}", Place(old_cwd, repository.import_path(tree)))
        if shared := [path for path in then.origin.paths() if path.resolve() in changed]:
            raise InputError(f"{ref} reads {shared[0]} from the working tree. Use a relative path.")
        yield _against(runner, order, then, ref, candidate, changed, repository)


def _between(runner: Runner, order: Order, base: str, candidate: str) -> Verdict:
    table = runner.suite.table
    if not table.runs:
        return Verdict("inconclusive", "The config yields no cases.", settle=order.resume)
    before, after = pick(table, base, candidate)
    labels = table.label(before), table.label(after)
    if alone := set(runner.cases(before)) ^ set(runner.cases(after)):
        names = listing(sorted(case.name for case in alone), 3)
        reason = f"The config runs only one of the two versions on {names}."
        return Verdict("inconclusive", reason, settle=order.resume)
    cases = {case: case for case in runner.cases(after)}
    contest = Contest(before, after, labels, cases, order.command).only(order.cases)
    return concluded(gate_live(runner, contest, order.policy, order.again), runner)


def _against(
    runner: Runner,
    order: Order,
    then: Suite,
    ref: str,
    candidate: str | None,
    changed: Sequence[Path],
    repository: Repository,
) -> Verdict:
    now = runner.suite
    prompts = {*now.origin.paths()}
    prompts |= {now.folder / os.path.relpath(p, then.folder) for p in then.origin.paths()}
    prompts = {path.resolve() for path in prompts if not is_code(path.name)}
    loaded = changes.loaded_files(now)
    others = [p for p in changed if p not in prompts and (p in loaded or repository.matters(p))]

    notes = list(_notes(then, now, others, repository.root))
    bases = changes.counterparts(then, now, f"@{ref}")
    columns = [now.table.find(candidate)] if candidate and now.lanes else list(now.lanes)
    if alone := [now.table.label(column) for column in columns if column not in bases]:
        notes.append(f"Not gated, as {ref} has nothing to compare them with: {listing(alone)}")
    if len(alone) == len(columns):
        reason = "No case is in both the working tree and the ref."
        return Verdict("inconclusive", reason, settle=order.resume, notes=notes)

    contests = []
    for column in columns:
        if (base := bases.get(column)) and (
            (base.text, then.lanes[base].settings) != (column.text, now.lanes[column].settings)
            or (others and (candidate or changes.in_use(column, now)))
        ):
            labels = then.table.label(base), now.table.label(column)
            cases = changes.pair_cases(runner.cases(base), runner.cases(column))
            command = [*order.command, *(() if candidate else ("--candidate", labels[1]))]
            contests.append(Contest(base, column, labels, cases, command).only(order.cases))
    if not contests:
        return concluded(replace(_unchanged(ref), notes=notes), runner)
    return concluded(_gate_all(runner, contests, order, notes), runner)


def _unchanged(ref: str) -> Verdict:
    return Verdict("pass", f"Nothing that a run depends on has changed since {ref}.")


def _notes(then: Suite, now: Suite, others: Sequence[Path], root: Path) -> Iterator[str]:
    yield from changes.suite_notes(then, now)
    graders = changes.grader_files(now, others)
    for what, paths in (
        ("Graders changed, which may have loosened them", graders),
        ("Changed besides the prompts", [path for path in others if path not in graders]),
    ):
        if paths:
            yield f"{what}: {listing([str(path.relative_to(root)) for path in paths])}"


def _gate_all(runner: Runner, contests: list[Contest], order: Order, notes: list[str]) -> Verdict:
    """The worst verdict, with a note of each other one."""
    verdicts = []
    for contest in contests:
        verdict = gate_live(runner, contest, order.policy.shared(len(contests)), order.again)
        verdicts.append((verdict, contest.labels))
        if verdict.verdict != "pass":
            break
    verdicts.sort(key=lambda found: (found[0].verdict != "pass", found[0].could_miss or 0))
    worst, _ = verdicts.pop()
    passed = [f"{new} passed against {old}." for _, (old, new) in verdicts]
    waiting = [contest.labels[1] for contest in contests[len(verdicts) + 1 :]]
    unreached = [f"Still to be gated: {listing(waiting)}"] if waiting else []
    return replace(worst, notes=[*notes, *worst.notes, *passed, *unreached])
