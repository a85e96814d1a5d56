"""What differs between a commit and the working tree, and which columns that can reach."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ratchet._errors import InputError
from ratchet._gate import lock as locks
from ratchet._gate.columns import counterparts, pair_cases
from ratchet._gate.demands import Demands, checks_of
from ratchet._gate.hunks import Edit
from ratchet._gate.isolation import Isolation
from ratchet._gate.live import Matchup
from ratchet._gate.reverting import prompt_edit
from ratchet._gate.rules import Finding
from ratchet._gate.session import GateOptions
from ratchet._results.identity import NOISE, vars_without
from ratchet._results.records import HIDDEN, Case, Column
from ratchet._runner.runner import Runner
from ratchet._runner.settings import Settings, matches
from ratchet._runner.sources import CODE, Sources
from ratchet._runner.suite import Suite
from ratchet._runner.trees import Repository, Version
from ratchet._terminal import listing

_INCLUDES = re.compile(r"\{%-?\s*(include|import|from|extends)\b|file://")
_PLAIN_MODEL = re.compile(
    r"echo$|(openai:(chat|responses|completion|gpt|o\d)|anthropic:(messages|claude))"
)
_RUNS_CODE = re.compile(r"file://|package:|require|import|mcp|[cC]allback|python|ruby")
_TRIAL_RUNS = 3


class Change:
    def __init__(
        self,
        runner: Runner,
        options: GateOptions,
        repository: Repository,
        commit: str,
        ref: str,
        settings: Settings | None = None,
        is_tree: bool = False,
    ) -> None:
        """`ref` is what people call the commit. `is_tree` says that it may hold untracked files."""
        self.ref, self.now = ref, runner.suite
        self.then = then = runner.add_version(Version(commit), f"@{ref}")
        self.settings = settings or self.now.settings.held_to(then.settings).under(
            options.settings.flags
        )
        self._runner, self._options, self._repository = runner, options, repository
        self._commit, self._sources = commit, Sources(self.now)
        found = (
            repository.differences(commit, repository.keep_working_tree())
            if is_tree
            else repository.changes(commit)
        )
        self._changed = self._counted(found)
        if shared := [path for path in then.origin.paths() if path.resolve() in self._changed]:
            raise InputError(f"{ref} reads {shared[0]} from the working tree. Use a relative path.")
        self._gone = {
            self.now.folder / os.path.relpath(p, then.folder) for p in Sources(then).prompts
        }
        there = [
            path for path in self._changed if path.exists() or path.resolve() not in self._gone
        ]
        self.others = self._sources.beside_the_suite(there)
        """The changed files that may reach a run in a way which the loaded suite does not show."""
        self.isolation = Isolation(repository, then, self.others)
        self._resettled = self._sources.unshown_settings() != Sources(then).unshown_settings()
        self._bases = counterparts(then, self.now, f"@{ref}")
        names = [str(path.relative_to(repository.root)) for path in self.others]
        self.notes = [f"Changed besides the prompts: {listing(names)}"] if names else []

    def same_as(self, commit: str) -> bool:
        """Whether the base is that commit, as far as a run can tell."""
        differences = self._counted(self._repository.differences(commit, self._commit))
        return not any(
            p.resolve() in self._sources.prompts or self._sources.matters(p) for p in differences
        )

    def weakened(self, demands: Demands) -> list[str]:
        found = demands.weakened_in(self.now)
        for column, base in () if found else self._bases.items():
            kept = set(self._pairs(base, column).values())
            if lost := [case.name for case in self.then.targets[base].steps if case not in kept]:
                label = self.now.table.label(column)
                found.append(
                    f"Cases that {label} does not run ({len(lost):,}): {listing(lost, 10)}"
                )
        dropped = (self._gone - self._sources.prompts) & {p for p in self._changed if p.exists()}
        if names := [os.path.relpath(path) for path in sorted(dropped)]:
            found.append(f"Prompts edited and taken out of the config: {listing(names)}")
        return found

    @property
    def is_beyond_prompts(self) -> bool:
        return any(path.resolve() not in self._sources.prompts for path in self._changed)

    def matchups(self, candidate: str | None, every: bool) -> list[Matchup]:
        """Those that the change can reach, or every one."""
        now, options, matchups = self.now, self._options, []
        columns = [now.table.find(candidate)] if candidate and now.targets else list(now.targets)
        if alone := [now.table.label(column) for column in columns if column not in self._bases]:
            self.notes.append(f"Not gated, as {self.ref} has nothing like them: {listing(alone)}")
        for column in (column for column in columns if column in self._bases):
            base = self._bases[column]
            cases = self._pairs(base, column)
            self._leave_out_new_checks(column, cases)
            if not (every or self._reaches(base, column, cases)):
                cases = {
                    c: None for c, old in cases.items() if not old or self._must_now_pass(c, old)
                }
            if cases:
                labels = self.then.table.label(base), now.table.label(column)
                command = [*options.command, *(() if candidate else ("--candidate", labels[1]))]
                matchups.append(self._watched(Matchup((base, column), labels, cases, command)))
        return [matchup.only(options.cases) for matchup in matchups]

    def in_place_of(self, other: "Change", matchup: Matchup) -> Matchup | None:
        """The matchup with this base, on the cases whose checks are the same at both."""
        if not (base := self._bases.get(column := matchup.columns[1])):
            return None
        cases = {
            case: old
            for case, old in self._pairs(base, column).items()
            if old
            and (theirs := matchup.cases.get(case))
            and checks_of(self.then, old) == checks_of(other.then, theirs)
        }
        labels = self.then.table.label(base), matchup.labels[1]
        command = [self._commit if word == other.ref else word for word in matchup.command]
        return self._watched(Matchup((base, column), labels, cases, command)) if cases else None

    def doubt(self, matchups: Sequence[Matchup]) -> Finding | None:
        """Why no run could tell."""
        if not self._bases:
            return Finding("inconclusive", "No case is in both the working tree and the ref.")
        doubts = (
            self.isolation.of_server(*m.columns, self.now.targets[m.columns[1]]) for m in matchups
        )
        first = self.isolation.before_runs(self._changed) if matchups else None
        return first or next(filter(None, doubts), None)

    def edits(self, matchup: Matchup) -> tuple[Edit | None, list[Edit]]:
        """That of the prompt, if it can be made without a copy, and those of files."""
        base, column = matchup.columns
        prompt = prompt_edit(self._runner, base, column)
        paths = list(self.others)
        if self._differs(base, column, matchup.cases) or (not prompt and base.text != column.text):
            paths += [
                path
                for path in self._changed
                if path == self.now.config
                or (not prompt and path.resolve() in self._sources.prompts)
            ]
        texts = (
            (p, self._repository.text(self._commit, p), _text(p))
            for p in dict.fromkeys(paths)
            if not p.is_dir()
        )
        return prompt, [Edit(*each) for each in texts if each[1] != each[2]]

    def _counted(self, paths: Sequence[Path]) -> list[Path]:
        skipped = {
            self.now.folder / locks.NAME,
            *(p.resolve() for p in self._options.settings.outputs),
        }
        names = ((path, str(path.relative_to(self._repository.root))) for path in paths)
        return [
            p for p, name in names if p not in skipped and not matches(name, self.settings.ignore)
        ]

    def _pairs(self, base: Column, column: Column) -> dict[Case, Case | None]:
        return pair_cases(self.then.targets[base], self.now.targets[column])

    def _watched(self, matchup: Matchup) -> Matchup:
        runs = _TRIAL_RUNS if self.isolation.needs_runs else 0
        return replace(matchup, spoiled=self.isolation.during_runs, trial_runs=runs)

    def _reaches(self, base: Column, column: Column, cases: dict[Case, Case | None]) -> bool:
        if base.text != column.text or self._differs(base, column, cases):
            return True
        target = self.now.targets[column]
        if _INCLUDES.search(column.text):
            return bool(self._changed)
        # What a hosted model is sent, promptfoo has shown in full.
        described = json.dumps([target.provider, [self.now.tests[case] for case in cases]])
        described = described.replace(str(self.now.folder), "")
        plain = _PLAIN_MODEL.match(target.provider["id"]) and not _RUNS_CODE.search(described)
        return bool(self.others or self._named_in_code(column)) and not (
            plain and self.now.is_plain and not target.computed
        )

    def _named_in_code(self, column: Column) -> bool:
        """Whether code names a changed prompt that only other providers are given."""
        ours = [other.text for other in self.now.targets if other.provider == column.provider]
        prompts = (path for path in self._changed if path.resolve() in self._sources.prompts)
        names = [p.name for p in prompts if not any(text in (_text(p) or "") for text in ours)]
        found = self._repository.mentions(self._commit, *names) if names else ()
        return any(CODE.search(name) for name, _ in found)

    def _differs(self, base: Column, column: Column, cases: Mapping[Case, Case | None]) -> bool:
        """In the config, apart from the prompt and the checks."""
        then, now = self.then, self.now
        # promptfoo hides what looks like a secret, and so any change to it.
        hidden = HIDDEN in str([now.targets[column].provider, [now.tests[case] for case in cases]])
        return (
            self._resettled
            or (hidden and bool(self._changed))
            or then.targets[base].settings != now.targets[column].settings
            or any(_sent(then, old) != _sent(now, case) for case, old in cases.items() if old)
        )

    def _leave_out_new_checks(self, column: Column, cases: dict[Case, Case | None]) -> None:
        """The base is not graded by them. One that must pass blocks whatever the base does."""
        kept = {c: list(self._graded_by(c, old)) for c, old in cases.items() if old}
        if fewer := {c: places for c, places in kept.items() if len(places) < len(c.assertions)}:
            self._runner.with_checks(column, "", fewer)
            names = listing([case.name for case in fewer])
            self.notes.append(f"New checks, which count once they are merged: {names}")

    def _graded_by(self, case: Case, old: Case) -> Iterator[int]:
        before, policy = checks_of(self.then, old), self._options.policy
        checks = zip(checks_of(self.now, case), case.assertions, strict=True)
        for place, (digest, check) in enumerate(checks):
            if digest in before or self._options.cases or policy.insists_on(case, check):
                yield place

    def _must_now_pass(self, case: Case, old: Case) -> bool:
        before, policy = checks_of(self.then, old), self._options.policy
        checks = zip(checks_of(self.now, case), case.assertions, strict=True)
        added = any(d not in before and policy.insists_on(case, check) for d, check in checks)
        return added or (case.critical and not old.critical)


def _sent(suite: Suite, case: Case) -> str:
    test = suite.tests[case]
    metadata = {name: value for name, value in case.metadata.items() if name != "critical"}
    return suite.digest([vars_without(test, NOISE), test.get("options"), metadata])


def _text(path: Path) -> str | None:
    return os.fsdecode(path.read_bytes()) if path.is_file() else None
