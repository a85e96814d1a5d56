"""One revision: ask the reviser, apply its edits, and write the version and the history."""

import difflib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from ratchet._agent.loop import Conversation, Episode
from ratchet._agent.steps import Transcript
from ratchet._errors import InputError, ModelError
from ratchet._files import create
from ratchet._models.connect import connect, settings_from_environment
from ratchet._models.interface import Model
from ratchet._models.standin import STANDIN, StandIn
from ratchet._results.records import Run
from ratchet._revise import evidence, history, standin
from ratchet._revise.parent import Parent
from ratchet._revise.proposal import SCHEMA, Proposal, RefusalError, apply
from ratchet._secrets import redact
from ratchet._versions import next_path, split_rules

_BRIEF = Path(__file__).with_name("reviser.md")
_NO_PROPOSAL = {
    "cut_off": "The reviser's reply was cut off. RATCHET_MAX_TOKENS sets the limit.",
    "refused": "The reviser declined to answer.",
}


@dataclass(frozen=True, slots=True)
class Revision:
    attempt: history.Attempt
    diff: str


def reviser_for(name: str | None, runs: Sequence[Run]) -> Model:
    if name and name != STANDIN:
        return connect(name, settings_from_environment("RATCHET_REVISER_EFFORT"))
    if not all(run.by_standin for run in evidence.usable(runs)):
        raise InputError("The stand-in revises only its own runs. Name a model with --reviser.")
    return StandIn(standin.player)


def revise(parent: Parent, runs: Sequence[Run], reviser: Model, out: Path | None) -> Revision:
    if out and out.exists():
        raise InputError(f"{out} exists, and no version is ever overwritten. Name another file.")
    episode = Episode(reviser, _BRIEF.read_text(encoding="utf-8"))
    proposal = refusal = written = None
    text = parent.text
    try:
        proposal = _propose(episode, parent.text, runs)
        if proposal.status == "revised":
            text = apply(proposal.edits, parent.text)
            written = out or next_path(parent.path)
            create(written, text.replace("\n", parent.newline))
    except RefusalError as error:
        refusal = str(error)
    except FileExistsError as error:
        refusal, written, text = f"{error.filename2} appeared meanwhile.", None, parent.text
    except ModelError as error:
        if not any(step.kind == "model" for step in episode.steps):
            raise
        refusal = str(error)
    spent = Transcript("", reviser.name, {}, episode.steps)
    attempt = history.Attempt(
        time=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        parent=os.path.relpath(parent.path, parent.project),
        parent_sha256=history.fingerprint(parent.text),
        version=os.path.relpath(written, parent.project) if written else None,
        status=proposal.status if proposal and not refusal else "refused",
        rationale=refusal or (proposal.rationale if proposal else ""),
        edits=proposal.edits if proposal else (),
        reviser=reviser.name,
        tokens=spent.usage,
        cost=spent.cost,
    )
    history.record(parent.project, attempt)
    lines = difflib.unified_diff(
        parent.text.splitlines(),
        text.splitlines(),
        attempt.parent,
        str(attempt.version),
        lineterm="",
    )
    return Revision(attempt, "\n".join(lines))


def _propose(episode: Episode, text: str, runs: Sequence[Run]) -> Proposal:
    if not evidence.usable(runs):
        return Proposal("insufficient_evidence", "Every run is invalid or held out.", ())
    request = {"instructions": split_rules(text)[0], "evidence": asdict(evidence.gather(runs))}
    conversation = Conversation(episode, schema=SCHEMA, max_steps=3)
    answer = conversation.say(redact(json.dumps(request, indent=1, ensure_ascii=False)))
    if answer.ending != "answered":
        raise RefusalError(_NO_PROPOSAL.get(answer.ending, "The reviser gave no usable reply."))
    return Proposal.from_json(answer.value)
