"""What differs between a commit and the working tree, and which columns that can reach."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ratchet._errors import InputError
from ratchet._gate.hunks import FileEdit
from ratchet._gate.reverting import prompt_edit
from ratchet._gate.rules import Finding
from ratchet._gate.session import GateOptions
from ratchet._ref import lock as locks
from ratchet._ref.columns import counterparts, pair_cases
from ratchet._ref.demands import Demands
from ratchet._ref.isolation import Isolation
from ratchet._results.identity import NOISE, vars_without
from ratchet._results.records import HIDDEN, Case, Column
from ratchet._runner.runner import Runner
from ratchet._runner.settings import ProjectSettings, matches
from ratchet._runner.sources import CODE, Sources
from ratchet._runner.suite import Suite
from ratchet._runner.trees import Repository, Version
from ratchet._terminal import listing

_INCLUDES = re.compile(r"\{%-?\s*(include|import|from|extends)\b|file://")
_HOSTED = re.compile(
    r"echo$|openai:(chat|responses|completion|gpt|o\d)|anthropic:(messages|claude)"
)
_RUNS_CODE = re.compile(r"file://|package:|require|import|mcp|[cC]allback|python|ruby")
_A_TEST = re.compile(r"(^|/)(tests?/|benchmarks/|test_)|\.(test|spec)\.")


class Change:
    def __init__(
        self,
        runner: Runner,
        options: GateOptions,
        repository: Repository,
        commit: str,
        ref: str,
        settings: ProjectSettings | None = None,
    ) -> None:
        """`commit` may also be a tree, and `ref` is what people call it."""
        self.runner, self.options, self.repository = runner, options, repository
        self.commit, self.ref = commit, ref
        self.now, self.then = runner.suite, runner.add_version(Version(commit), f"@{ref}")
        own = self.now.settings.held_to(self.then.settings)
        self.settings = settings or own.under(options.settings.flags)
        self.bases = counterparts(self.then, self.now, f"@{ref}")

        self._changed = self._counted(repository.changes(commit))
        if shared := [path for path in self.then.origin.paths() if path.resolve() in self._changed]:
            raise InputError(f"{ref} reads {shared[0]} from the working tree. Use a relative path.")
        self._sources, earlier = Sources(self.now), Sources(self.then)
        self._prompts = [path for path in self._changed if path.resolve() in self._sources.prompts]
        self._resettled = self._sources.unshown_settings() != earlier.unshown_settings()
        moved = (self.now.folder / os.path.relpath(p, self.then.folder) for p in earlier.prompts)
        self._old_prompts = {path.resolve() for path in moved}
        there = [p for p in self._changed if p.exists() or p.resolve() not in self._old_prompts]
        self.others = self._sources.beside_the_suite(there)
        """The changed files that may reach a run in a way which the loaded suite does not show."""
        self.isolation = Isolation(repository, self.then, self.names(self.others))

    def since(self, commit: str, ref: str) -> "Change":
        """With another base, under the same settings."""
        return Change(self.runner, self.options, self.repository, commit, ref, self.settings)

    def starts_at(self, commit: str) -> bool:
        """Whether the base is that commit, as far as a run can tell."""
        paths, sources = (
            self._counted(self.repository.differences(commit, self.commit)),
            self._sources,
        )
        return not any(path.resolve() in sources.prompts or sources.matters(path) for path in paths)

    @property
    def is_beyond_prompts(self) -> bool:
        return len(self._changed) > len(self._prompts)

    def names(self, paths: Iterable[Path]) -> list[str]:
        return [str(path.relative_to(self.repository.root)) for path in paths]

    def cases(self, column: Column) -> dict[Case, Case | None]:
        """Each with the base's, if it has one."""
        return pair_cases(self.then.targets[self.bases[column]], self.now.targets[column])

    def weakened(self, demands: Demands | None) -> list[str]:
        """Without `demands`, only prompts have changed."""
        found = demands.weakened_in(self.now) if demands else []
        for column, base in () if found else self.bases.items():
            if not demands and base.prompt == f"{column.prompt}@{self.ref}":
                continue  # A suite that draws its cases at random differs without any change.
            kept, label = set(self.cases(column).values()), self.now.table.label(column)
            if lost := [case.name for case in self.then.targets[base].steps if case not in kept]:
                found.append(f"Cases that {label} does not run ({len(lost):,}): {listing(lost)}")
        if dropped := self.names(filter(self._is_edited_and_unused, self._changed)):
            found.append(f"Prompts edited and taken out of the config: {listing(dropped)}")
        for name in ("prepare", "serve"):  # Without its command, a side may run a stale build.
            then, now = (getattr(each, name) for each in (self.then.settings, self.settings))
            if then and then != now and not getattr(self.options.settings.flags, name):
                found.append(f"The command `{name}` is removed or changed")
        return found

    def reaches(self, column: Column) -> bool:
        if self.bases[column].text != column.text or self._is_set_up_otherwise(column):
            return True
        if _INCLUDES.search(column.text):
            return bool(self._changed)
        return bool(self.others or self._code_names_a_prompt(column)) and self._runs_code(column)

    def doubt(self, compared: Sequence[tuple[Column, Column]]) -> Finding | None:
        """Why no run could tell."""
        if not self.bases:
            return Finding("inconclusive", "No case is in both the working tree and the ref.")
        doubts = [self.isolation.before_runs(self._changed)] if compared else []
        doubts += (self.isolation.of_server(*two, self.now.targets[two[1]]) for two in compared)
        return next(filter(None, doubts), None)

    def edits(self, base: Column, column: Column) -> tuple[FileEdit | None, list[FileEdit]]:
        """That of the prompt, if it can be made without a copy, and those of files."""
        prompt = prompt_edit(self.runner, base, column)
        if (
            prompt
            and self._code_names([prompt.path])
            and self.repository.holds(self.commit, prompt.path)
        ):
            prompt = None  # The agent may read the file for itself.
        paths = [*self.others, *([] if prompt else self._prompts)]
        if self._is_set_up_otherwise(column) or (not prompt and base.text != column.text):
            paths.append(self.now.config)
        files = (path for path in dict.fromkeys(paths) if not path.is_dir())
        edits = (
            FileEdit(path, self.repository.text(self.commit, path), _text(path)) for path in files
        )
        return prompt, [edit for edit in edits if edit.before != edit.after]

    def _counted(self, paths: Sequence[Path]) -> list[Path]:
        own = {self.now.folder / locks.NAME, *(p.resolve() for p in self.options.settings.outputs)}
        named = zip(paths, self.names(paths), strict=True)
        return [p for p, name in named if p not in own and not matches(name, self.settings.ignore)]

    def _is_edited_and_unused(self, path: Path) -> bool:
        """Production may still read a prompt that no column runs."""
        if path not in self._old_prompts or not path.exists():
            return False
        was = self.repository.text(self.commit, path) or ""
        dropped = self.then.targets.keys() - self.bases.values()
        return path not in self._sources.prompts or any(column.text in was for column in dropped)

    def _described(self, column: Column) -> str:
        target = self.now.targets[column]
        text = json.dumps([target.provider, [self.now.tests[case] for case in target.steps]])
        return text.replace(str(self.now.folder), "")

    def _runs_code(self, column: Column) -> bool:
        """If not, promptfoo has shown all that the model is sent."""
        target = self.now.targets[column]
        plain = self.now.is_plain and not target.computed and _HOSTED.match(target.provider["id"])
        return not plain or bool(_RUNS_CODE.search(self._described(column)))

    def _code_names_a_prompt(self, column: Column) -> bool:
        """One that changed, and that only other providers are given."""
        ours = [other.text for other in self.now.targets if other.provider == column.provider]
        theirs = (p for p in self._prompts if not any(text in (_text(p) or "") for text in ours))
        return self._code_names(theirs)

    def _code_names(self, paths: Iterable[Path]) -> bool:
        names = [path.name + quote for path in paths for quote in "'\""]
        found = self.repository.mentions(self.commit, *names) if names else ()
        return any(CODE.search(name) and not _A_TEST.search(name) for name, _ in found)

    def _is_set_up_otherwise(self, column: Column) -> bool:
        """In the config, apart from the prompt and the checks."""
        then, now, cases = self.then, self.now, self.cases(column).items()
        return (
            self._resettled
            # promptfoo hides what looks like a secret, and so any change to it.
            or (self.is_beyond_prompts and HIDDEN in self._described(column))
            or then.targets[self.bases[column]].settings != now.targets[column].settings
            or any(_sent(then, old) != _sent(now, case) for case, old in cases if old)
        )


def _sent(suite: Suite, case: Case) -> str:
    test = suite.tests[case]
    metadata = {name: value for name, value in case.metadata.items() if name != "critical"}
    return suite.digest([vars_without(test, NOISE), test.get("options"), metadata])


def _text(path: Path) -> str | None:
    return os.fsdecode(path.read_bytes()) if path.is_file() else None
