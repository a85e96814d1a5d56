"""Asks a model for a revision, and again with the reason whenever one is refused."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

from ratchet._errors import InputError
from ratchet._files import digest
from ratchet._models.connect import connect, settings_from_environment
from ratchet._models.interface import STANDIN, Model, Request, Usage, UserMessage
from ratchet._models.standin import StandIn
from ratchet._results.records import Run
from ratchet._revise import history, standin
from ratchet._revise.causes import usable
from ratchet._revise.earlier import changes
from ratchet._revise.effect import Effect
from ratchet._revise.evidence import Evidence, Findings, as_text
from ratchet._revise.excerpts import excerpt
from ratchet._revise.limits import Limits
from ratchet._revise.parent import Parent
from ratchet._revise.placing import apply
from ratchet._revise.proposal import Edit, Proposal, ProposalStatus, RefusalError, schema
from ratchet._revise.sections import sections
from ratchet._revise.spending import Bill
from ratchet._rules.source import Rule
from ratchet._secrets import redact
from ratchet._versions import split_rules

Goal: TypeAlias = Literal["accuracy", "cost"]

TRIES = 3

_BRIEF = Path(__file__).with_name("reviser.md").read_text(encoding="utf-8")
_GOALS = {
    "accuracy": "Cases fail. Find why, and make the smallest edits that would prevent each kind "
    "of failure. Only if the runs cannot show why, give the status `insufficient_evidence`.",
    "cost": "Remove work that serves no purpose, and keep every check that has one. If there is "
    "none, give the status `unchanged` and no edits.",
}
_OF_PARTS = """
The instructions are in parts, such as prompts and the descriptions of tools. Leave each line that
starts a part as it is. Edit any part that is at fault. An empty `old` appends to the first.
"""
_OF_FINDINGS = "`findings` is what you learnt by querying all of the runs."
_STATUSES: dict[Goal, Sequence[ProposalStatus]] = {
    "accuracy": ("revised", "insufficient_evidence"),
    "cost": ("revised", "unchanged", "insufficient_evidence"),
}


@dataclass(frozen=True, slots=True)
class Draft:
    """One proposed revision, and what became of it."""

    before: str
    after: str | None
    """The revised text, if the reviser made edits and the limits let them through."""
    status: history.AttemptStatus
    rationale: str
    edits: Sequence[Edit]
    tokens: Usage | None = Usage()  # noqa: RUF009
    cost: float | None = 0
    proposer: str = "edits"
    effect: Effect | None = None
    goal: Goal = "accuracy"
    guard: Rule | None = None
    """The one that it adds."""
    objection: Callable[[Sequence[Run]], str | None] = lambda _: None
    """Why the runs of the revised text rule it out, however many of them passed."""

    def attempt(self, parent: Parent, reviser: str, written: Path | None = None) -> history.Attempt:
        return history.Attempt(
            time=history.now(),
            parent=parent.relative(parent.path),
            parent_sha256=digest(self.before),
            version=parent.relative(written) if written else None,
            status=self.status,
            rationale=self.rationale,
            edits=self.edits,
            reviser=reviser,
            tokens=self.tokens,
            cost=self.cost,
            effect=self.effect,
            proposer=self.proposer,
            result_sha256=self.after and digest(self.after),
        )


def choose_model(name: str | None, on_standin: bool) -> Model:
    if name and name != STANDIN:
        return connect(name, settings_from_environment("RATCHET_REVISER_EFFORT"))
    if not on_standin:
        raise InputError("The stand-in revises only its own runs. Name a model with --reviser.")
    return StandIn(standin.player)


def request(
    text: str, goal: Goal, evidence: Evidence, refused: Sequence[Draft] = (), findings: str = ""
) -> Request:
    """Each try stands alone, so that no bad reply, however long, is paid for twice."""
    given = {
        "instructions": redact(split_rules(text)[0]),
        "goal": goal,
        "evidence": evidence,
        **({"findings": findings} if findings else {}),
        "refused": [
            {"changes": changes(draft.edits), "reason": excerpt(draft.rationale, 500)}
            for draft in refused
        ],
    }
    brief = f"{_BRIEF}\n{_GOALS[goal]}\n{_OF_PARTS if sections(text) else ''}"
    brief += _OF_FINDINGS if findings else ""
    return Request(
        brief, [UserMessage(as_text(given))], schema=schema(_STATUSES[goal], bounded=True)
    )


def drafts(
    model: Model,
    text: str,
    goal: Goal,
    evidence: Evidence,
    limits: Limits,
    runs: Sequence[Run],
    findings: Findings | None = None,
) -> Iterator[Draft]:
    """Every try, as it ends. All but the last were refused. The first pays for the findings."""
    refused: list[Draft] = []
    while len(refused) < TRIES:
        reply = model.complete(
            request(text, goal, evidence, refused, findings.text if findings else "")
        )
        bill = Bill.of([*(findings.calls if findings and not refused else ()), reply])
        draft = Draft(text, None, "refused", "", (), bill.tokens, bill.cost, goal=goal)
        try:
            proposal = Proposal.read(reply)
            draft = replace(draft, edits=proposal.edits)
            if proposal.status == "revised":
                after = apply(proposal.edits, text, limits.suffix)
                limits.check(text, after, usable(runs))
                draft = replace(draft, after=after)
        except RefusalError as error:
            refused.append(replace(draft, rationale=str(error)))
            yield refused[-1]
        else:
            yield replace(draft, status=proposal.status, rationale=proposal.rationale)
            return
