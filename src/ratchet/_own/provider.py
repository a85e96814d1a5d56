"""The provider and the tests that a project made by `ratchet init` hands to promptfoo."""

import asyncio
import inspect
import json
import os
import sys
import time
from collections.abc import Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ratchet._agent.loop import Episode
from ratchet._cases.checks import as_text
from ratchet._cases.tests import Test, read_cases
from ratchet._errors import InputError, RatchetError
from ratchet._files import read_text
from ratchet._json import mended
from ratchet._own.endpoint import is_url, post
from ratchet._own.function import Function
from ratchet._promptfoo.provider import Outcome, Provider, failure
from ratchet._versions import family

_MEASURES = ("cost", "tokenUsage")


@dataclass(frozen=True, slots=True)
class AgentConfig:
    """The provider's `config`. Its paths start at the folder of the promptfoo config."""

    agent: str
    root: Path
    """The agent is imported from here, and runs here."""
    instructions: Path

    @classmethod
    def of(cls, folder: Path, config: Mapping[str, Any]) -> "AgentConfig":
        root, instructions = ((folder / config[key]).resolve() for key in ("root", "instructions"))
        return cls(config["agent"], root, instructions)


def tests(folder: Path, config: Mapping[str, Any]) -> list[Test]:
    """The cases of the file that `config["cases"]` names."""
    try:
        return read_cases(Path(os.path.normpath(folder / config["cases"])))
    except InputError as error:
        sys.exit(str(error))


def call_api(
    folder: Path, prompt: str, options: Mapping[str, Any], context: Mapping[str, Any]
) -> dict[str, Any]:
    """Run one case on the agent that the provider's `config` names."""
    try:
        with redirect_stdout(sys.stderr):  # Standard output is promptfoo's line to this worker.
            return _agent(AgentConfig.of(folder, options["config"])).respond(context)
    except (Exception, SystemExit) as error:
        return failure(error, getattr(error, "status_code", None) or getattr(error, "status", None))


class _Agent:
    def __init__(self, setup: AgentConfig) -> None:
        self._setup = setup
        # One loop for every case, as an async client that outlives its loop is broken.
        self._loop = asyncio.Runner()
        path = setup.instructions
        drafts = (p for p in path.parent.glob(f"*{path.suffix}") if family(p) == family(path))
        self._versions = [read_text(version) for version in (path, *drafts)]
        self._opened = False
        self._function = None
        if not is_url(setup.agent):
            os.chdir(setup.root)
            sys.addaudithook(self._watch)
            self._function = Function.load(setup.agent, setup.root)
        self._provider = Provider(self._play)

    def respond(self, context: Mapping[str, Any]) -> dict[str, Any]:
        given = context["test"]["metadata"]["input"]
        text = self._as_written(context["prompt"]["raw"])
        if self._function and self._function.takes_episode:
            return self._provider(text, None, {**context, "prompt": {"raw": text}})
        start = time.perf_counter()
        if self._function is None:
            reply = post(self._setup.agent, text, given)
        elif self._function.carrier:
            reply = self._call(given, text)
        else:
            reply = self._call_on_file(given, text)
        return {"latencyMs": round((time.perf_counter() - start) * 1000), **_response(reply)}

    def _call(self, given: Mapping[str, Any], carried: object) -> Any:
        assert self._function
        reply = self._function(given, carried)
        return self._loop.run(_awaited(reply)) if inspect.isawaitable(reply) else reply

    def _play(self, episode: Episode, given: Mapping[str, Any]) -> Outcome:
        reply = self._call(given, episode)
        return reply if isinstance(reply, Outcome) else Outcome(as_text(_response(reply)["output"]))

    def _call_on_file(self, given: Mapping[str, Any], text: str) -> Any:
        """A function that takes no instructions counts only if it is seen to read these."""
        path = self._setup.instructions
        fix = f"Give {self._setup.agent} a parameter named `instructions`."
        if text.split() != self._versions[0].split():
            raise InputError(f"The agent can run only on {path.name} as it is on disk. {fix}")
        reply = self._call(given, None)
        if not self._opened:
            raise InputError(f"The agent never opened this copy of {path.name}. {fix}")
        return reply

    def _watch(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not self._opened and not isinstance(arguments[0], int):
            name, wanted = os.fsdecode(arguments[0]), self._setup.instructions
            self._opened = name.endswith(wanted.suffix) and Path(name).resolve() == wanted

    def _as_written(self, raw: str) -> str:
        """promptfoo trims a .txt file and changes its line ends, which production does not."""
        raw = raw.removeprefix("\ufeff")
        return next((t for t in self._versions if t.replace("\r\n", "\n").strip() == raw), raw)


_agent = cache(_Agent)


async def _awaited(reply: Any) -> Any:
    return await reply


def _response(reply: Any) -> dict[str, Any]:
    """Text or JSON is the output. Beside an `output` key, cost and usage are taken too."""
    if isinstance(reply, dict) and reply.get("error"):
        raise RatchetError(f"The agent returned an error: {reply['error']}")
    measures = {}
    if isinstance(reply, dict) and "output" in reply:
        measures = {key: reply[key] for key in _MEASURES if reply.get(key) is not None}
        reply = reply["output"]
    elif hasattr(reply, "final_output"):  # A result of the OpenAI Agents SDK.
        used = reply.context_wrapper.usage
        measures = {"tokenUsage": {"prompt": used.input_tokens, "completion": used.output_tokens}}
        reply = reply.final_output
    if inspect.isgenerator(reply):
        reply = "".join(map(str, reply))
    return dict(mended({"output": "" if reply is None else _as_json(reply), **measures}))


def _as_json(reply: Any) -> Any:
    """Under the Action the agent's own pydantic is imported, which may be old."""
    with suppress(TypeError):
        return json.loads(json.dumps(mended(reply)))
    from pydantic_core import PydanticSerializationError, to_jsonable_python

    try:
        return to_jsonable_python(mended(reply))
    except PydanticSerializationError:
        raise InputError(f"The agent returned a {type(reply).__name__}. Return text.") from None
