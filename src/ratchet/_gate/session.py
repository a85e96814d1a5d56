"""Opens a config, and gates two of its columns."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ratchet._gate.live import Matchup, concluded, gate_live
from ratchet._gate.reverting import MARK, find_blame, prompt_edit
from ratchet._gate.saved import pick
from ratchet._gate.verdict import Policy, Verdict
from ratchet._runner.process import Workspace
from ratchet._runner.runner import Runner, RunSettings, open_runner
from ratchet._runner.store import Job
from ratchet._terminal import listing


@dataclass(frozen=True, slots=True)
class GateOptions:
    """What `ratchet gate -c` was asked."""

    config: Path
    policy: Policy
    settings: RunSettings
    cases: Sequence[str]
    fresh: bool
    blame: bool
    command: Sequence[str]
    """Names the config and the versions, to reproduce a case with."""
    again: Sequence[str]
    """As it was typed."""

    def open(self, versions: str, workspace: Workspace) -> AbstractContextManager[Runner]:
        """A case that is named was picked for how it ran, so those runs cannot speak for it."""
        job = Job(" ".join(["gate", versions, *self.cases]), f"gate {self.cases or ''}", self.fresh)
        settings = replace(self.settings, workspace=workspace.with_model(self.policy.model))
        return open_runner(self.config, job, settings)


@contextmanager
def gate_columns(options: GateOptions, base: str, candidate: str) -> Iterator[Verdict]:
    """Report the verdict inside the block. Until that has ended, the same command resumes."""
    with options.open(f"{base} {candidate}", Workspace()) as runner:
        yield concluded(_between(runner, options, base, candidate), runner, MARK)


def _between(runner: Runner, options: GateOptions, base: str, candidate: str) -> Verdict:
    suite, table = runner.suite, runner.suite.table
    if not table.runs:
        return Verdict("inconclusive", "The config yields no cases.")
    before, after = pick(table, base, candidate)
    labels = table.label(before), table.label(after)
    if alone := set(runner.cases(before)) ^ set(runner.cases(after)):
        names = listing(sorted(case.name for case in alone), 3)
        return Verdict("inconclusive", f"The config runs only one of the two versions on {names}.")
    cases = {case: case for case in runner.cases(after)}
    matchup = Matchup((before, after), labels, cases, options.command).only(options.cases)
    policy = options.policy.with_margin(suite.settings.under(options.settings.flags).margin)
    verdict, _ = gate_live(runner, matchup, policy, options.again)
    alike = suite.targets[before].settings == suite.targets[after].settings
    if verdict.verdict == "blocked" and options.blame and alike:
        edit = prompt_edit(runner, before, after)
        return replace(verdict, blame=find_blame(runner, matchup, verdict, edit, ()))
    return verdict
