"""The product's own loop on a scripted world. Only promptfoo and the model are replaced."""

import json
from collections.abc import Sequence
from random import Random

from improving.worlds import START, World, feedback
from ratchet import Check, Reply, Request, Usage, UserMessage
from ratchet._cli.revising import EVIDENCE_TOKENS, IMPROVE_GROWTH
from ratchet._improve.loop import Ending, ProposerSettings, improve
from ratchet._improve.split import split
from ratchet._results.records import Case, Column, Origin, Run
from ratchet._revise.history import Attempt
from ratchet._revise.limits import Limits
from ratchet._revise.reviser import Draft
from ratchet._runner.budget import BudgetSpentError


class Scripted:
    """The lab, and the reviser's model."""

    name = "scripted"

    def __init__(self, world: World, seed: int, budget: int) -> None:
        self.kinds = {
            Case(f"{seed}/{number}", "", False, False, {}): kind
            for number, kind in enumerate(world.draw(seed))
        }
        self.runs = 0
        self.revisions = 0
        self._world = world
        self._budget = budget
        self._luck = Random(f"luck {seed}")

    def improve(self) -> Ending:
        settings = ProposerSettings(
            self, Limits(".md", len(START) + IMPROVE_GROWTH), EVIDENCE_TOKENS
        )
        return improve(self, settings, START, split(list(self.kinds)))

    def run(self, jobs: Sequence[tuple[str, Case]]) -> list[Run]:
        return [self._run(*job) for job in jobs]

    def runs_left(self) -> int:
        return self._budget - self.runs

    def record(self, draft: Draft) -> None:
        """Nothing is kept from one loop to the next."""

    def attempts(self) -> list[Attempt]:
        return []

    def say(self, news: str) -> None:
        """Nobody is watching."""

    def complete(self, request: Request) -> Reply:
        """It can edit, as it can for GEPA. Asked for a lesson, it gives one that does nothing."""
        self.revisions += 1
        if not request.schema:
            return Reply(f"Take care, number {self.revisions}.")
        [given] = (json.loads(m.text) for m in request.messages if isinstance(m, UserMessage))
        old = given["instructions"]
        reasons = [cause["reason"] for cause in given["evidence"]["causes"]]
        new = "\n".join(self._world.revise(old, reasons, self._luck))
        edits = [{"old": old, "new": new, "why": "Scripted.", "cases": []}] if new != old else []
        status = "revised" if edits else "unchanged"
        return Reply(json.dumps({"status": status, "rationale": "", "edits": edits}))

    def _run(self, text: str, case: Case) -> Run:
        if not self.runs_left():
            raise BudgetSpentError("The budget is spent.")
        self.runs += 1
        kind, luck = self.kinds[case], self._luck
        passed = self._world.roll(text, case.id, luck) < self._world.chance(text, kind)
        # Tokens and time vary and owe nothing to the prompt, so any claim of a saving is false.
        return Run(
            id=str(self.runs),
            column=Column("prompt", "scripted", text, Origin("", ())),
            case=case,
            status="passed" if passed else "failed",
            checks=[Check("answer", passed, "" if passed else feedback(kind))],
            error=None,
            output="",
            transcript=None,
            usage=Usage(output=luck.randint(500, 1500)),
            seconds=luck.uniform(1, 3),
            cost=None,
        )
