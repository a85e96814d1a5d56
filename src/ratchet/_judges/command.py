"""Has each judge grade the labelled replies, and counts where it differs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

from ratchet._cases.checks import as_text
from ratchet._errors import InputError, RatchetError
from ratchet._judges.labels import Label, read_labels
from ratchet._models.interface import total_cost
from ratchet._results.errors import is_outage
from ratchet._results.records import Case, Column, Row, Run, is_judged
from ratchet._results.rows import read_run
from ratchet._runner.ledger import GRADE
from ratchet._runner.runner import Runner
from ratchet._statistics.intervals import Interval, pass_rate
from ratchet._terminal import clip, plural, say

WORST = 5


@dataclass(frozen=True, slots=True)
class Rate:
    replies: int
    """That it is a share of. Each counts once, however often it was graded."""
    share: Interval

    @classmethod
    def of(cls, rates: Sequence[float]) -> "Rate | None":
        return cls(len(rates), pass_rate(rates)) if rates else None


@dataclass(frozen=True, slots=True)
class Disagreement:
    case: str
    reply: str
    label: str
    wrong: int
    grades: int
    reason: str
    """The judge's."""


@dataclass(frozen=True, slots=True)
class Judge:
    check: str
    agreement: Rate | None
    false_passes: Rate | None
    """Of the replies that are labelled as failing."""
    false_failures: Rate | None
    self_disagreement: Rate | None
    """The replies whose grades differ."""
    ungraded: int
    """Grades that it gave in no form that could be read."""
    worst: Sequence[Disagreement]


@dataclass(frozen=True, slots=True)
class Judging:
    judges: Sequence[Judge]
    calls: int
    cost: float | None
    format: int = 1


def measure(runner: Runner, labels_file: Path, repeats: int) -> Judging:
    columns = {case: column for column in runner.columns for case in runner.cases(column)}
    if not any(is_judged(check) for case in columns for check in case.assertions):
        raise InputError("No check of this config is graded by a model.")
    labels = read_labels(labels_file, list(columns))
    say(f"Grading {plural(len(labels), 'label')}, {plural(repeats, 'time')} each.")
    alone: dict[tuple[Column, int], Column] = {}
    for label in labels:
        if (key := (columns[label.case], label.place)) not in alone:
            only = dict.fromkeys(runner.cases(key[0]), (label.place,))
            alone[key] = runner.with_checks(key[0], f" check {label.place}", only)
    wanted = [(alone[columns[label.case], label.place], label) for label in labels]
    runs = list(_grade(runner, [each for each in wanted for _ in range(repeats)]))
    if all(run.error for run in runs):
        raise RatchetError(f"The judge gave no grade. {runs[0].error}")
    graded: dict[str, list[tuple[Label, Sequence[Run]]]] = {}
    for place, label in enumerate(labels):
        graded.setdefault(label.check, []).append(
            (label, runs[place * repeats : (place + 1) * repeats])
        )
    judges = [_judge(check, found) for check, found in graded.items()]
    return Judging(judges, len(runs), total_cost(run.judge_cost for run in runs))


def _grade(runner: Runner, wanted: Sequence[tuple[Column, Label]]) -> Iterator[Run]:
    """Each grade is stored, so that a command which is stopped pays for none twice."""
    size, tests = runner.suite.concurrency, runner.suite.tests
    for done in range(0, len(wanted), size):
        batch = wanted[done : done + size]
        asked = [(column, label.case, {"output": label.reply}) for column, label in batch]
        key = runner.suite.digest([done, [(tests[x.case], x.place, x.reply) for _, x in batch]])
        rows = runner.once(key, partial(_paid, runner, asked))["rows"]
        for (column, case, _), row in zip(asked, rows, strict=True):
            yield read_run({"id": "", **row}, column, case)  # Only the grade was stored.


def _paid(runner: Runner, asked: Sequence[tuple[Column, Case, Row]]) -> Row:
    """An outage is no grade, and is not stored."""
    rows = runner.grade(asked)
    for (column, case, _), row in zip(asked, rows, strict=True):
        if (error := read_run(row, column, case).error) and is_outage(error):
            raise RatchetError(
                f"{error}\nThe grades so far are saved, and the same command resumes."
            )
    return {"rows": [{name: row.get(name) for name in GRADE} for row in rows]}


def _judge(check: str, graded: Sequence[tuple[Label, Sequence[Run]]]) -> Judge:
    valid = [(x, kept) for x, runs in graded if (kept := [run for run in runs if not run.error])]
    errors = [fmean(not _agrees(label, run) for run in runs) for label, runs in valid]
    on = list(zip(valid, errors, strict=True))
    wrong = sorted(((x, runs) for (x, runs), error in on if error), key=lambda w: -_distance(*w))
    return Judge(
        check=check,
        agreement=Rate.of([1 - error for error in errors]),
        false_passes=Rate.of([error for (label, _), error in on if not label.passes]),
        false_failures=Rate.of([error for (label, _), error in on if label.passes]),
        self_disagreement=Rate.of([0 < error < 1 for (_, runs), error in on if runs[1:]]),
        ungraded=sum(bool(run.error) for _, runs in graded for run in runs),
        worst=[_disagreement(*each) for each in wrong[:WORST]],
    )


def _agrees(label: Label, run: Run) -> bool:
    return run.checks[0].passed == label.passes


def _distance(label: Label, runs: Sequence[Run]) -> float:
    """The surest mistakes are the worst, and a false pass is worse than a false failure."""
    scores = (score for run in runs for score in run.sample.scores.values())
    wrong = fmean(not _agrees(label, run) for run in runs)
    return 4 * wrong + abs(fmean(scores) - label.passes) + (not label.passes) / 2


def _disagreement(label: Label, runs: Sequence[Run]) -> Disagreement:
    wrong = [run for run in runs if not _agrees(label, run)]
    reply, reason = clip(as_text(label.reply), 300), clip(wrong[0].checks[0].reason, 300)
    said = "pass" if label.passes else "fail"
    return Disagreement(label.case.name, reply, said, len(wrong), len(runs), reason)
