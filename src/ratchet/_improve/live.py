"""The backend of the real command: promptfoo for the runs, and the store for what is paid."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ratchet._errors import InputError
from ratchet._files import digest
from ratchet._improve.backend import REFERENCE
from ratchet._improve.variants import variant
from ratchet._models.interface import Model, Reply, Request
from ratchet._results.records import Case, Column, Row, Run
from ratchet._revise import earlier, history
from ratchet._revise.revisable import Revisable
from ratchet._revise.reviser import Draft
from ratchet._runner import upgrade
from ratchet._runner.runner import Runner
from ratchet._runner.stored_model import StoredModel, read_reply
from ratchet._terminal import clip, dollars, say

_UNLIMITED = 1_000_000


class LiveBackend:
    def __init__(
        self,
        runner: Runner,
        column: Column,
        revisable: Revisable,
        model: Model | None,
        reference: Column | None,
    ) -> None:
        parent = revisable.parent
        self.name = model.name if model else ""
        self.made: list[history.Attempt] = []
        self._runner = runner
        self._parent = parent
        self.reviser = None
        if model:
            self.reviser = StoredModel(
                model, runner.store, runner.budget.max_cost, runner.spent, self._inherited
            )
        self._revisable = revisable
        self._start = column
        self._columns = {parent.text: column, REFERENCE: reference or column}
        recorded = earlier.recorded(parent)  # A damaged history is found before a run is paid for.
        # A command that resumes must not take its own attempts for earlier ones.
        began = self._once("began", lambda: {"time": history.now()})["time"]
        self._past = [attempt for attempt in recorded if attempt.time < began]

    def run(self, jobs: Sequence[tuple[str, Case]]) -> Sequence[Run]:
        if self._runner.budget.max_cost is not None and self._runner.spent.unpriced:
            raise InputError("The provider reports no cost to hold --max-cost to. Use --max-runs.")
        return self._runner.run([(self.column(text), case) for text, case in jobs])

    def runs_left(self) -> int:
        """Dollars count as runs at the rate so far, which has the reviser's share in it."""
        budget, spent = self._runner.budget, self._runner.spent
        limit = _UNLIMITED if budget.max_runs is None else budget.max_runs
        if budget.max_cost is not None and spent.cost:
            limit = min(limit, int(spent.runs * budget.max_cost / spent.cost))
        return max(0, limit - spent.runs)

    def record(self, draft: Draft) -> None:
        self.made.append(self.put_on_record(f"attempt {len(self.made)}", draft))
        effect = draft.effect
        outcome = f" ({effect.better} better, {effect.worse} worse)" if effect else ""
        why = clip(" ".join(draft.rationale.split()), 100)
        self.say(f"revision {len(self.made)} {draft.status}{outcome}, from {draft.proposer}. {why}")

    def attempts(self) -> Sequence[history.Attempt]:
        return [*self._past, *self.made]

    def put_on_record(
        self, name: str, draft: Draft, written: Path | None = None
    ) -> history.Attempt:
        """The time is stored first, so that a resumed command writes the very same record."""
        attempt = draft.attempt(self._parent, self.name, written)
        key = f"{name} {digest(ascii(draft.edits))}"
        attempt = replace(attempt, time=self._once(key, lambda: {"time": attempt.time})["time"])
        history.record(self._parent.project, attempt)
        return attempt

    def say(self, news: str) -> None:
        spent = self._runner.spent
        cost = f", {dollars(spent.cost)}" if spent.cost else ""
        say(f"[{spent.runs:,} runs{cost}] {news}")

    def _inherited(self, request: Request) -> Reply | None:
        saved = upgrade.take(self._runner.store, upgrade.OLD_EDITS, 1 if request.schema else 0)
        return next(map(read_reply, saved), None)

    def _once(self, name: str, act: Callable[[], Row]) -> Row:
        key = f"{self.name} {digest(self._parent.text)} {name}"
        return self._runner.once(key, act)

    def column(self, text: str) -> Column:
        if text not in self._columns:
            mark = f"+{len(self._columns) - 1}"
            self._columns[text] = variant(self._runner, self._start, self._revisable, text, mark)
        return self._columns[text]
