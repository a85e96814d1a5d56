"""`ratchet learn --runs-from`: guards from logged conversations, with no agent to run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ratchet._agent.steps import Transcript
from ratchet._errors import InputError
from ratchet._files import create_if_absent, digest
from ratchet._guards import writing
from ratchet._guards.replay import Recording, Replay, recordings, replay
from ratchet._guards.search import search
from ratchet._improve.command import FINALISTS
from ratchet._improve.split import split
from ratchet._improve.text import itemised
from ratchet._logs.conversations import Logged, read_log
from ratchet._logs.opinions import scale_of
from ratchet._models.interface import Model
from ratchet._promptfoo.grading import Check
from ratchet._results.records import Case, Column, Origin, Run
from ratchet._revise.parent import check_free
from ratchet._revise.reviser import choose_model
from ratchet._revise.spending import Bill
from ratchet._rules.source import AUTHORS, Author, write_section
from ratchet._runner.budget import BudgetSpentError
from ratchet._runner.store import Job, open_store
from ratchet._runner.stored_model import StoredModel
from ratchet._terminal import plural

QUESTIONS = 6
"""For the reviser, each about a few failed runs."""
_FEWEST_CASES = 10
NOT_LIVE = (
    "Nothing was confirmed live: a replay shows where a guard would have stopped the agent, and "
    "not what the agent would have done next."
)


@dataclass(frozen=True, slots=True)
class Counts:
    failed: int
    passing: int


@dataclass(frozen=True, slots=True)
class LoggedGuard:
    name: str
    author: Author
    summary: str
    stops_in_training: int
    stops_held_out: Counts
    refusal: str | None
    """What the held-out runs have against it. Such a guard is not written."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LoggedReport:
    format: int = 1
    training: Counts
    held_out: Counts
    unlabelled: int
    guards: Sequence[LoggedGuard]
    stopped: Counts
    """The held-out runs that any guard would have stopped, the refused guards too."""
    file: str | None
    revising: Bill
    confirmed_live: bool = False


def learn(
    logs: Sequence[Path], reviser: str | None, max_cost: float | None, out: Path | None
) -> LoggedReport:
    check_free(out)
    logged = [each for path in logs for read in read_log(path) if (each := read())]
    runs = as_runs(logged)
    acting = (run for run in runs if run.transcript and run.transcript.tool_steps)
    if {run.status for run in acting} != {"passed", "failed"}:
        raise InputError(
            "Guards need conversations with tool calls, some marked good and some bad, by a field "
            "such as `passed`, `flagged` or `rating`."
        )
    training, held_out = divide(runs)
    found, bill = search(recorded := recordings(training)), Bill.of([])
    if reviser:
        with open_store(Path(), Job("learn from logs")) as store:
            model = StoredModel(choose_model(reviser, False), store, max_cost)
            found += _written(model, logged[0].instructions, recorded, found)
            bill = Bill.of(model.replies)
    tested = replay([each.guard for each in found], recordings(held_out), whole=True)
    kept = [each.guard for each in tested if not each.does_harm]
    path = out or FINALISTS / f"guards-{digest(write_section(kept))[:8]}.md"
    if kept:
        create_if_absent(path, write_section(kept))
    return LoggedReport(
        training=counts(training),
        held_out=counts(held_out),
        unlabelled=len(logged) - len(runs),
        guards=[_guard(*pair) for pair in zip(found, tested, strict=True)],
        stopped=stopped_by(tested),
        file=str(path) if kept else None,
        revising=bill,
    )


def as_runs(logged: Sequence[Logged]) -> list[Run]:
    """The conversations that are known to be good or bad."""
    scale, column = scale_of(each.opinion for each in logged), Column("", "", "", Origin("", ()))
    return [
        Run(
            id=str(number),
            column=column,
            case=Case(each.case, "", False, False, {}, {"id": each.case}),
            status="passed" if is_good else "failed",
            checks=[Check("outcome", is_good, each.opinion.feedback or "It was marked as bad.")],
            error=None,
            output=None,
            transcript=Transcript("", "", {}, each.steps),
            usage=None,
            seconds=None,
            cost=None,
        )
        for number, each in enumerate(logged)
        if (is_good := each.opinion.on(scale)) is not None
    ]


def divide(runs: Sequence[Run]) -> tuple[list[Run], list[Run]]:
    """Those to learn from, and those of the held-out cases."""
    if len(cases := list({run.case: None for run in runs})) < _FEWEST_CASES:
        raise InputError(f"Guards need at least {_FEWEST_CASES} cases. The log has {len(cases)}.")
    held = {*split(cases).holdout}
    return [r for r in runs if r.case not in held], [r for r in runs if r.case in held]


def stopped_by(replays: Sequence[Replay]) -> Counts:
    stopped = {f.recording for each in replays for f in (*each.in_failed, *each.in_passing)}
    return counts([recording.run for recording in stopped])


def _written(
    model: Model, instructions: str, recorded: Sequence[Recording], known: Sequence[Replay]
) -> list[Replay]:
    """Guards for the failures that no other stops. A spent budget keeps those that it bought."""
    found = list(known)
    for failures in islice(writing.questions(_unstopped(recorded, found)), QUESTIONS):
        try:
            verified = writing.write(model, instructions, failures, recorded).verified
        except BudgetSpentError:
            break
        names, left = {each.guard.name for each in found}, {*_unstopped(recorded, found)}
        if verified and verified.guard.name not in names:
            found += [verified] * any(each.recording in left for each in verified.in_failed)
    return found[len(known) :]


def _unstopped(recorded: Sequence[Recording], guards: Sequence[Replay]) -> list[Recording]:
    stopped = {firing.recording for each in guards for firing in each.in_failed}
    return [each for each in recorded if each not in stopped]


def counts(runs: Sequence[Run]) -> Counts:
    passing = sum(run.status == "passed" for run in runs)
    return Counts(len(runs) - passing, passing)


def _guard(trained: Replay, tested: Replay) -> LoggedGuard:
    guard, refusal = trained.guard, tested.objection if tested.does_harm else None
    stops = len(trained.in_failed), stopped_by([tested])
    return LoggedGuard(guard.name, guard.author, guard.summary, *stops, refusal)


def render(report: LoggedReport) -> str:
    return "\n".join(_lines(report))


def _lines(report: LoggedReport) -> Iterator[str]:
    training, held_out, stopped = report.training, report.held_out, report.stopped
    yield f"Learned from {training.failed:,} failed and {training.passing:,} passing conversations."
    if report.unlabelled:
        yield f"Left out, as they are marked neither good nor bad: {report.unlabelled:,}."
    for guard in report.guards:
        yield f"\n{guard.name}, {AUTHORS[guard.author]}: {guard.summary}"
        yield (
            f"  It stops {plural(guard.stops_in_training, 'failed conversation')} in training, and "
            f"{guard.stops_held_out.failed} of those held out."
        )
        if guard.refusal:
            yield f"  Refused on the held-out ones. {guard.refusal}"
    if report.guards:
        yield (
            f"\nOf the held-out conversations, these guards would have stopped {stopped.failed} of "
            f"{held_out.failed:,} that failed, and {stopped.passing} of {held_out.passing:,} that "
            f"passed.\n{NOT_LIVE}"
        )
    if report.revising.calls:
        yield f"Calls to the reviser: {itemised(report.revising)}"
    if report.file:
        yield f"Wrote {report.file}. Add the guards that you agree with to your prompt."
    else:
        yield "No guard holds on these conversations."
