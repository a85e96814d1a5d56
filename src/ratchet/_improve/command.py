"""`ratchet improve` on a promptfoo project: sets the loop up, and writes down how it ended."""

from collections import Counter
from dataclasses import dataclass
from os.path import relpath
from pathlib import Path

from ratchet._compare.totals import add_up
from ratchet._errors import InputError
from ratchet._files import create_if_absent, digest
from ratchet._improve import loop
from ratchet._improve.confirm import check_enough, reach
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
from ratchet._revise.guards import Guards
from ratchet._revise.parent import Parent, check_free, choose, locate, part
from ratchet._revise.reviser import Draft, choose_model
from ratchet._revise.spending import Bill
from ratchet._runner.runner import Runner
from ratchet._terminal import listing

FINALISTS = Path("results", "finalists")
_WRITING = "writing the version"


@dataclass(frozen=True, slots=True)
class Options:
    start: str | None
    reviser: str | None
    out: Path | None
    evidence_tokens: int
    max_growth: int
    examples: bool
    part: Path | None
    """A file to revise in place of the config's prompt."""


def improve(runner: Runner, options: Options) -> Improvement:
    column = _start(runner, options)
    parent = (
        part(options.part, runner.suite.folder)
        if options.part
        else locate(column, [runner.suite.folder])
    )
    standin = column.provider.endswith(STANDIN_LABEL)
    model = choose_model(options.reviser, standin) if options.reviser or standin else None
    if not (model or options.examples):
        raise InputError("With --no-examples only a model can revise. Name one with --reviser.")
    backend = LiveBackend(runner, column, parent, model, in_copy=bool(options.part))
    if unchecked := [case.name for case in runner.cases(column) if not case.assertions]:
        backend.say(f"Left out, as they have no checks: {listing(unchecked)}")
    cases = split([case for case in runner.cases(column) if case.assertions])
    check_enough(cases, runner.budget.max_runs)
    backend.say(f"Improving {relpath(parent.path)} on {column.provider}. {reach(cases)}")
    if not model:
        backend.say("No --reviser is named, so only worked examples are tried.")
    guards = Guards(parent.path.suffix, len(parent.text) + options.max_growth)
    settings = loop.ProposerSettings(
        model and backend, guards, options.evidence_tokens, options.examples
    )
    ending = loop.improve(backend, settings, parent.text, cases)
    if ending.confirmed:
        runner.store.once(_WRITING, lambda: {"from": [column.prompt, column.provider]})
    return _conclude(runner, backend, parent, cases, ending, options.out)


def _start(runner: Runner, options: Options) -> Column:
    """A command that was stopped as it wrote its version ends that job, and starts no other."""
    writing = [row["from"] for row in runner.store.notes(_WRITING)]
    agents: dict[frozenset[str], list[Column]] = {}
    for column in runner.columns:
        if [column.prompt, column.provider] in writing:
            return column
        agents.setdefault(frozenset(case.id for case in runner.cases(column)), []).append(column)
    check_free(options.out)
    return choose(runner.suite.table, list(agents.values()), options.start)


def _conclude(
    runner: Runner,
    backend: LiveBackend,
    parent: Parent,
    cases: Split,
    ending: loop.Ending,
    out: Path | None,
) -> Improvement:
    revising = Bill.of(backend.replies)
    totals = add_up([run for runs in runner.results().runs.values() for run in runs])
    runs = Bill(runner.spent.runs, totals.tokens, total_cost([totals.cost, totals.judge_cost]))
    confirmation, text = ending.confirmation, ending.finalist.text
    path = ""
    if confirmation:
        path = relpath(_write(backend, parent, ending, revising, out))
    held_out = HeldOut.of(confirmation.evidence, cases.holdout) if confirmation else None
    return Improvement(
        outcome="confirmed" if ending.confirmed else "unconfirmed" if path else "unchanged",
        reason=confirmation.finding.reason if confirmation else "No revision did better.",
        stopped=ending.stopped,
        parent=relpath(parent.path),
        version=path if ending.confirmed else None,
        finalist=path if path and not ending.confirmed else None,
        diff=diff(parent.text, text, relpath(parent.path), path),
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
    backend: LiveBackend, parent: Parent, ending: loop.Ending, bill: Bill, out: Path | None
) -> Path:
    """The finalist, as a version if it is confirmed, and its line in the history."""
    text = ending.finalist.text
    if ending.confirmed:
        path = parent.write_once(text, out)
        backend.put_on_record("version", _whole(parent, ending.finalist, "revised", bill), path)
        return path
    name = f"{parent.path.stem}-{digest(text)[:8]}{parent.path.suffix}"
    create_if_absent(parent.project / FINALISTS / name, parent.as_saved(text))
    backend.put_on_record("finalist", _whole(parent, ending.finalist, "unconfirmed", bill))
    return parent.project / FINALISTS / name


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
