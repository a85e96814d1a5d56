"""`ratchet history`: the level at each commit of the lock."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ratchet._errors import InputError
from ratchet._models.interface import STANDIN
from ratchet._ref.lock import NAME, Lock
from ratchet._runner.trees import Repository
from ratchet._terminal import clip, table


@dataclass(frozen=True, slots=True)
class LockCommit:
    commit: str
    date: str
    reason: str
    """The lock's, or else the commit's subject."""
    cases: int
    pass_rates: dict[str, float]
    """By version."""


@dataclass(frozen=True, slots=True)
class History:
    commits: Sequence[LockCommit]
    """The oldest first."""
    standin: bool
    format: int = 1

    @property
    def versions(self) -> list[str]:
        return list(dict.fromkeys(label for each in self.commits for label in each.pass_rates))


def read_history(config: Path) -> History:
    path = config.parent.resolve() / NAME
    repository, commits, models = Repository.around(path.parent), [], set()
    for commit, date, *subject in reversed(repository.log(path)):
        with suppress(InputError):  # The commit deleted the lock, or holds a damaged one.
            lock = Lock.parse(repository.text(commit, path) or "", NAME)
            rates = {level.label: level.pass_rate for level in lock.levels}
            reason = lock.reason or "".join(subject)
            commits.append(LockCommit(commit[:7], date, reason, len(lock.demands.cases), rates))
            models.add(lock.model)
    if not commits:
        raise InputError(f"No commit has a {NAME}. Run `ratchet accept`, and commit it.")
    return History(commits, STANDIN in models)


def render(history: History) -> str:
    rows = [
        [label, each.commit, each.date, f"{each.cases:,}", f"{rate:.1%}"]
        for each in history.commits
        for label, rate in each.pass_rates.items()
    ]
    head, *lines = table(("Version", "Commit", "Date", "Cases", "Passes"), rows).split("\n")
    reasons = (each.reason for each in history.commits for _ in each.pass_rates)
    lines = [f"{a}  {clip(' '.join(b.split()), 60)}" for a, b in zip(lines, reasons, strict=True)]
    return "\n".join([f"{head}  Reason", *lines])
