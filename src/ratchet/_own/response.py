"""What a user's function returns, as a promptfoo provider's response."""

import inspect
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ratchet._agent.messages import is_conversation, model_of, read_steps, reply_of
from ratchet._agent.steps import RECORDED, Step, Transcript, UserStep
from ratchet._cases.checks import as_text
from ratchet._errors import InputError, RatchetError
from ratchet._json import mended
from ratchet._own.frameworks import unwrap
from ratchet._own.function import message_field
from ratchet._promptfoo.provider import measures

_MEASURES = ("cost", "tokenUsage")


def as_response(reply: Any, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The reply is the output. The steps of a framework's result go beside it, with their cost.

    `given` holds the case's inputs, so that a conversation among them is not taken for new steps.
    """
    if isinstance(reply, dict) and reply.get("error"):
        raise RatchetError(f"The agent returned an error: {reply['error']}")
    own = reply if isinstance(reply, dict) and "output" in reply else {}
    response = {key: own[key] for key in _MEASURES if own.get(key) is not None}
    if returned := unwrap(reply):
        steps = _new(read_steps(returned.messages), given or {})
        output = _as_json(reply_of(steps) if returned.output is None else returned.output)
        model = next(filter(None, map(model_of, reversed(returned.messages))), "")
        transcript = Transcript(as_text(output), model, {}, steps)
        # As text, since promptfoo cuts what is deeply nested.
        recorded = {RECORDED: json.dumps(_as_json(transcript.to_json()))}
        return {"output": output, "metadata": recorded, **measures(transcript), **response}
    reply = own.get("output", reply)
    if inspect.isgenerator(reply):
        reply = "".join(map(str, reply))
    return dict(mended({"output": "" if reply is None else _as_json(reply), **response}))


def _new(steps: Sequence[Step], given: Mapping[str, Any]) -> list[Step]:
    """Without the history that the case gave, and starting with what the user said."""
    for history in (read_steps(value) for value in given.values() if is_conversation(value)):
        if [step.kind for step in steps[: len(history)]] == [step.kind for step in history]:
            steps = steps[len(history) :]
    if (field := message_field(given)) and not (steps and isinstance(steps[0], UserStep)):
        return [UserStep(start=0, text=given[field]), *steps]
    return list(steps)


def _as_json(reply: Any) -> Any:
    """Under the Action the agent's own pydantic is imported, which may be old."""
    with suppress(TypeError):
        return json.loads(json.dumps(mended(reply)))
    from pydantic_core import PydanticSerializationError, to_jsonable_python

    try:
        return to_jsonable_python(mended(reply))
    except PydanticSerializationError:
        raise InputError(f"The agent returned a {type(reply).__name__}. Return text.") from None
