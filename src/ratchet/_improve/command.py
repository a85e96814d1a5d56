"""`ratchet improve` on a promptfoo project: sets the loop up, and writes down how it ended."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import relpath
from pathlib import Path
from typing import Literal

from ratchet._compare.totals import add_up
from ratchet._errors import InputError
from ratchet._improve import loop
from ratchet._improve.backend import REFERENCE
from ratchet._improve.confirm import HIGHER, Aim, check_enough, reach
from ratchet._improve.cuts import uncovered
from ratchet._improve.examples import Examples
from ratchet._improve.live import LiveBackend
from ratchet._improve.report import HeldOut, Improvement, payback
from ratchet._improve.split import Split, split
from ratchet._improve.training import Candidate
from ratchet._models.interface import is_real, total_cost
from ratchet._models.standin import STANDIN_LABEL
from ratchet._results.records import Column
from ratchet._revise import history
from ratchet._revise.command import diff
from ratchet._revise.finding import find_parts
from ratchet._revise.parent import Parent, check_free, choose
from ratchet._revise.revisable import Revisable
from ratchet._revise.reviser import Draft, Goal, choose_model
from ratchet._revise.spending import Bill
from ratchet._runner.runner import Runner
from ratchet._runner.trees import is_in_git
from ratchet._terminal import listing

FINALISTS = Path("results", "finalists")
_WRITING = "writing the version"


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    start: str | None
    reviser: str | None
    out: Path | None
    evidence_tokens: int
    max_growth: int
    parts: Sequence[str]
    examples: bool
    explores: bool = False
    guards: bool = False
    apply: bool = False
    goal: Goal = "accuracy"
    match: str | None = None
    """The label of a column to come within the margin of."""
    margin: float | None = None
    """In points."""


def improve(runner: Runner, options: Options) -> Improvement:
    suite = runner.suite
    reference = suite.table.find(options.match) if options.match else None
    column = _start(runner, options, reference)
    revisable = find_parts(column, suite.config, options.parts, runner.cases(column))
    if options.guards:  # Lessons and rules both go into the first part.
        first = revisable.parts[0]
        revisable = Revisable(
            revisable.project, [first], first if first == revisable.prompt else None
        )
    if not (revisable.prompt or is_in_git(suite.folder)):
        raise InputError("This text is tried in a copy of the git working tree. Run `git init`.")
    margin = (suite.settings.margin if options.margin is None else options.margin) or 0
    goal: Literal["accuracy", "cost", "match"] = "match" if reference else options.goal
    aim = HIGHER if goal == "accuracy" else Aim(goal, margin / 100)
    standin = column.provider.endswith(STANDIN_LABEL)
    model = choose_model(options.reviser, standin) if options.reviser or standin else None
    if not (model or options.examples or options.guards or goal == "cost"):
        raise InputError("With --no-examples only a model can revise. Name one with --reviser.")
    backend = LiveBackend(runner, column, revisable, model, reference)
    if unchecked := [case.name for case in runner.cases(column) if not case.assertions]:
        backend.say(f"Left out, as they have no checks: {listing(unchecked)}")
    cases = split([case for case in runner.cases(column) if case.assertions])
    check_enough(cases, runner.budget.max_runs)
    parts = listing([part.label() for part in revisable.parts], 10)
    backend.say(f"Improving {parts} on {column.provider}. {reach(cases) * (aim == HIGHER)}".strip())
    if not model:
        alone = "cuts" if goal == "cost" else "worked examples"
        alone = "the guards that a search finds" if options.guards else alone
        backend.say(f"No --reviser is named, so only {alone} are tried.")
    limits = revisable.limits(options.max_growth)
    settings = loop.ProposerSettings(
        backend.reviser,
        limits,
        options.evidence_tokens,
        options.examples,
        options.explores,
        options.guards,
    )
    ending = loop.improve(backend, settings, revisable.parent.text, cases, aim)
    if ending.confirmed:
        runner.store.once(_WRITING, lambda: {"from": [column.prompt, column.provider]})
    return _conclude(runner, backend, revisable, cases, ending, options)


def _start(runner: Runner, options: Options, reference: Column | None) -> Column:
    """A command that was stopped as it wrote its version ends that job, and starts no other."""
    writing = [row["from"] for row in runner.store.notes(_WRITING)]
    agents: dict[frozenset[str], list[Column]] = {}
    for column in runner.columns:
        if [column.prompt, column.provider] in writing:
            return column
        if not reference or column.provider != reference.provider:
            agents.setdefault(frozenset(c.id for c in runner.cases(column)), []).append(column)
    check_free(options.out)
    if not agents and reference:
        raise InputError("--match needs a second provider in the config, to revise for.")
    column = choose(runner.suite.table, list(agents.values()), options.start)
    if reference and (column == reference or runner.cases(column) != runner.cases(reference)):
        raise InputError("--match must name another column, which has the same cases.")
    return column


def _conclude(
    runner: Runner,
    backend: LiveBackend,
    revisable: Revisable,
    cases: Split,
    ending: loop.Ending,
    options: Options,
) -> Improvement:
    parent = revisable.parent
    revising = Bill.of(backend.reviser.replies if backend.reviser else [])
    totals = add_up([run for runs in runner.results().runs.values() for run in runs])
    runs = Bill(runner.spent.runs, totals.tokens, total_cost([totals.cost, totals.judge_cost]))
    confirmation, text = ending.confirmation, ending.finalist.text
    path = ""
    if confirmation and text != parent.text:
        path = relpath(_write(backend, revisable, ending, revising, options.out))
    is_version = bool(path) and ending.confirmed
    held_out = HeldOut.of(confirmation.evidence, cases.holdout) if confirmation else None
    base = REFERENCE if options.match else parent.text
    columns = {options.match or relpath(parent.path): backend.column(base)}
    if confirmation:
        columns[path or relpath(parent.path)] = backend.column(text)
    return Improvement(
        outcome="confirmed" if is_version else "unconfirmed" if path else "unchanged",
        reason=confirmation.finding.reason if confirmation else "No revision did better.",
        stopped=ending.stopped,
        parent=relpath(parent.path),
        version=path if is_version else None,
        finalist=path if path and not ending.confirmed else None,
        diff=diff(parent.text, text, relpath(parent.path), path),
        texts=(parent.text, text),
        columns=columns,
        applied=revisable.apply(text) if is_version and options.apply else [],
        uncovered=uncovered(ending.finalist.steps, [*cases.train, *cases.holdout]),
        train_cases=len(cases.train),
        holdout_cases=len(cases.holdout),
        holdout_marked=cases.marked,
        held_out=held_out,
        copied=[
            c
            for step in ending.finalist.steps
            if step.proposer == Examples.name
            for edit in step.edits
            for c in edit.cases
        ],
        guards=[step.guard for step in ending.finalist.steps if step.guard],
        lost=[case.name for case in ending.lost] if path else [],
        revisions=dict(Counter(attempt.status for attempt in backend.made)),
        attempts=backend.made,
        runs=runs,
        invalid_runs=runner.spent.invalid,
        resumed_runs=runner.spent.resumed,
        reviser=backend.name or None,
        revising=revising,
        payback_tasks=payback(held_out, (runs, revising)) if ending.confirmed else None,
        results=None if ending.cut_short else relpath(runner.finish("improve")),
        finished=not (confirmation and confirmation.invalid),
        standin=totals.standin or not is_real(backend.name),
    )


def _write(
    backend: LiveBackend, revisable: Revisable, ending: loop.Ending, bill: Bill, out: Path | None
) -> Path:
    """The finalist, as a version if it is confirmed, and its line in the history."""
    parent, text = revisable.parent, ending.finalist.text
    if ending.confirmed:
        path = revisable.write(text, out, reuse=True)
        backend.put_on_record("version", _whole(parent, ending.finalist, "revised", bill), path)
        return path
    path = revisable.set_aside(text, FINALISTS)
    backend.put_on_record("finalist", _whole(parent, ending.finalist, "unconfirmed", bill))
    return path


def _whole(parent: Parent, finalist: Candidate, status: history.AttemptStatus, bill: Bill) -> Draft:
    """All of the finalist's steps as one revision. It holds no figure from a held-out case."""
    rationale = " ".join(dict.fromkeys(step.rationale for step in finalist.steps))
    edits = [edit for step in finalist.steps for edit in step.edits]
    return Draft(
        parent.text,
        finalist.text,
        status,
        rationale,
        edits,
        bill.tokens,
        bill.cost,
        proposer="loop",
    )
