"""`ratchet revise`: one revision, from saved results."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Self

from ratchet._errors import InputError
from ratchet._models.connect import parse_name, settings_from_environment
from ratchet._models.interface import Model, Usage, UserMessage, is_real
from ratchet._models.prices import price
from ratchet._promptfoo.config import default_config
from ratchet._results.records import Column, Results, Run
from ratchet._revise import earlier, history, reviser
from ratchet._revise.causes import usable
from ratchet._revise.evidence import Evidence, as_text, gather, tokens_in
from ratchet._revise.finding import find_parts, prompt_file
from ratchet._revise.parent import choose
from ratchet._revise.revisable import Revisable


@dataclass(frozen=True, slots=True)
class Revision:
    attempt: history.Attempt
    """The last one."""
    refused: Sequence[history.Attempt]
    """Those before it."""
    diff: str
    left_out: dict[str, int]
    standin: bool
    applied: Sequence[str]
    """The files that were edited in place."""


@dataclass(frozen=True, slots=True)
class Preview:
    system: str
    message: str
    reviser: str | None
    input_tokens: int
    """Estimated, on the high side."""
    input_cost: float | None
    most_cost: float | None
    """If every try is refused, and every reply is as long as it may be."""
    left_out: dict[str, int]


@dataclass(frozen=True, slots=True)
class RevisionTask:
    revisable: Revisable
    runs: Sequence[Run]
    evidence: Evidence
    tokens: int
    """The budget for evidence."""

    @classmethod
    def prepare(
        cls,
        results: Results,
        start: str | None,
        tokens: int,
        config: Path | None = None,
        parts: Sequence[str] = (),
    ) -> Self:
        column = choose(results, results.groups(), start)
        if not config:
            project = _project(column)
            config = project / default_config(project).name
        cases = list({run.case: None for run in results.runs[column]})
        parent = (revisable := find_parts(column, config.absolute(), parts, cases)).parent
        if not (runs := usable(results.runs[column])):
            raise InputError(
                f"Every run of {results.label(column)} is invalid or held out, so there is nothing "
                "to learn from. Evaluate it on other cases."
            )
        [group] = (group for group in results.groups() if column in group)
        others = [c for c in group if c.provider == column.provider and c != column]
        versions = {_name(c): results.runs[c] for c in others}
        recorded = list(map(earlier.describe, earlier.recorded(parent)))
        known = earlier.with_results(recorded, versions | {parent.path.stem: runs})
        elsewhere = [run for other in others for run in results.runs[other]]
        return cls(revisable, runs, gather(runs, elsewhere, known, tokens), tokens)

    @property
    def goal(self) -> reviser.Goal:
        return "accuracy" if self.evidence.failed else "cost"

    def preview(self, name: str | None) -> Preview:
        """Needs no key, and makes no call."""
        request = reviser.request(self.revisable.parent.text, self.goal, self.evidence)
        [message] = (m.text for m in request.messages if isinstance(m, UserMessage))
        tokens = tokens_in(request.instructions + message + as_text(request.schema))
        vendor, _, model = parse_name(name or "")
        least, most = (
            price(vendor, model, Usage(input=tokens, output=output))
            for output in (0, settings_from_environment().max_tokens)
        )
        most = most and most * reviser.TRIES
        return Preview(
            request.instructions, message, name, tokens, least, most, self.evidence.left_out
        )

    def revise(
        self,
        model: Model,
        growth: int,
        out: Path | None,
        apply: bool = False,
        explores: bool = False,
    ) -> Revision:
        parent, limits = self.revisable.parent, self.revisable.limits(growth)
        text = parent.text
        attempts = []
        findings = None
        if explores:
            from ratchet._revise.exploring import explore  # It loads the sandbox.

            findings = explore(model, text, self.runs, self.tokens)
        for draft in reviser.drafts(
            model, text, self.goal, self.evidence, limits, self.runs, findings
        ):
            written = None
            try:
                written = self.revisable.write(draft.after, out) if draft.after else None
            finally:  # The reply is paid for, so it is kept even if the version cannot be written.
                attempts.append(draft.attempt(parent, model.name, written))
                history.record(parent.project, attempts[-1])
        *refused, last = attempts
        changed = diff(text, draft.after or text, last.parent, str(last.version))
        applied = self.revisable.apply(draft.after) if apply and draft.after else []
        standin = not is_real(model.name)
        return Revision(last, refused, changed, self.evidence.left_out, standin, applied)


def _project(column: Column) -> Path:
    """The config's folder if that is below this one. Otherwise this may be a copy of it."""
    here, there = Path.cwd(), Path(column.origin.folder)
    folders = [there, here] if there.is_relative_to(here) else [here, there]
    with_prompts = (f for f in folders if replace(column.origin, folder=str(f)).paths())
    return next(with_prompts, folders[0])


def _name(column: Column) -> str:
    """As the history knows it, which is by its file. Without one, by its label."""
    parent = prompt_file(column, _project(column))
    return (parent.path if parent else PurePath(column.prompt)).stem


def diff(before: str, after: str, old_name: str, new_name: str) -> str:
    old, new = before.splitlines(), after.splitlines()
    return "\n".join(difflib.unified_diff(old, new, old_name, new_name, lineterm=""))
