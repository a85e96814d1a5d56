"""Wraps an agent as a promptfoo Python provider."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ratchet._agent.loop import Episode
from ratchet._agent.steps import Transcript
from ratchet._errors import InputError, ModelUnavailableError, RatchetError
from ratchet._models.connect import agent_model_name, connect
from ratchet._models.interface import STANDIN, Model
from ratchet._models.standin import Player, StandIn
from ratchet._secrets import redact
from ratchet._versions import split_rules


@dataclass(frozen=True, slots=True)
class Outcome:
    """What an agent returns."""

    summary: str
    """A line for people, which promptfoo's table shows first."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """What the graders need besides the steps."""


Agent: TypeAlias = Callable[[Episode, Any], Outcome]
"""Takes the episode and the case's `metadata.input`. It is never given the expected outcome."""


class Provider:
    """Assign one to `call_api` in a provider file."""

    def __init__(self, agent: Agent, standin: Player | None = None) -> None:
        self._agent = agent
        self._standin = standin
        self._unavailable: ModelUnavailableError | None = None

    def __call__(self, prompt: str, options: object, context: Mapping[str, Any]) -> dict[str, Any]:
        # `prompt` has been through promptfoo's renderer, which alters it even with templates off.
        instructions, rules = split_rules(context["prompt"]["raw"].removeprefix("\ufeff"))
        episode = None
        try:
            if self._unavailable:
                raise self._unavailable.with_traceback(None)
            episode = Episode(self._model(context), instructions, rules)
            outcome = self._agent(episode, context["test"]["metadata"]["input"])
        except Exception as error:  # Returned, not raised, so that what was spent stays on record.
            partial = _response(episode, Outcome("The run did not finish.")) if episode else {}
            return partial | self._failure(error)
        return _response(episode, outcome)

    def _model(self, context: Mapping[str, Any]) -> Model:
        if (name := agent_model_name()) != STANDIN:
            return connect(name)
        if self._standin is None:
            raise InputError("This agent has no stand-in. Name a model in RATCHET_MODEL.")
        # A case that is run again in a later round says which sample it is.
        sample = context["test"]["metadata"].get("sample", context.get("repeatIndex", 0))
        seed = f"{os.environ.get('RATCHET_SEED', '0')} {sample}"
        return StandIn(self._standin, seed)

    def _failure(self, error: Exception) -> dict[str, Any]:
        if not isinstance(error, ModelUnavailableError):
            return failure(error)
        response = failure(error, error.status)
        response["error"] += " Then resume with: promptfoo eval --retry-errors"
        if self._unavailable is None:
            print(f"ERROR: {response['error']}", file=sys.stderr, flush=True)
        self._unavailable = error
        return response


def failure(error: BaseException, status: object = None) -> dict[str, Any]:
    """The response that makes a run invalid."""
    known = isinstance(error, RatchetError)
    # The SDK has retried already. promptfoo would pay for the whole run three more times.
    metadata: dict[str, Any] = {"rateLimitRetryable": False}
    if isinstance(status, int):
        metadata["http"] = {"status": status}  # promptfoo aborts on 401, 403 and 404.
    message = str(error) if known else f"The agent crashed: {error!r}"
    return {"error": redact(message), "metadata": metadata}


def _response(episode: Episode, outcome: Outcome) -> dict[str, Any]:
    transcript = Transcript(outcome.summary, episode.model.name, outcome.evidence, episode.steps)
    milliseconds = round(transcript.seconds * 1000)
    return {"output": transcript.to_json(), "latencyMs": milliseconds, **measures(transcript)}


def measures(transcript: Transcript) -> dict[str, Any]:
    """Its tokens and its cost, where they are known, as a response gives them."""
    response: dict[str, Any] = {}
    if usage := transcript.usage:
        response["tokenUsage"] = {
            "total": usage.total,
            "prompt": usage.prompt,
            "completion": usage.output,
            "cached": usage.cache_read,
            "numRequests": len(transcript.model_steps),
        }
    if (cost := transcript.cost) is not None:
        response["cost"] = cost
    return response
