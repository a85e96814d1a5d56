"""The provider and the tests that a project made by `ratchet init` hands to promptfoo."""

import asyncio
import inspect
import os
import sys
import time
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from ratchet._agent.loop import Episode
from ratchet._cases.checks import as_text
from ratchet._cases.tests import Test, read_cases
from ratchet._errors import InputError
from ratchet._files import read_text
from ratchet._own.endpoint import is_url, post
from ratchet._own.function import Function
from ratchet._own.response import as_response
from ratchet._promptfoo.provider import Outcome, Provider, failure
from ratchet._versions import family


@dataclass(frozen=True, slots=True)
class AgentConfig:
    """The provider's `config`. Its paths start at the folder of the promptfoo config."""

    agent: str
    root: Path
    """The agent is imported from here, and runs here."""
    instructions: Path | None
    """None where the prompts are in the agent's code."""

    @classmethod
    def of(cls, folder: Path, config: Mapping[str, Any]) -> "AgentConfig":
        instructions = (
            (folder / config["instructions"]).resolve() if "instructions" in config else None
        )
        return cls(config["agent"], (folder / config["root"]).resolve(), instructions)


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
        self._versions = _versions(setup.instructions) if setup.instructions else []
        self._opened = False
        self._function = None
        if not is_url(setup.agent):
            os.chdir(setup.root)
            if setup.instructions:
                sys.addaudithook(partial(self._watch, setup.instructions))
            self._function = Function.load(setup.agent, setup.root, bool(setup.instructions))
        self._provider = Provider(self._play)

    def respond(self, context: Mapping[str, Any]) -> dict[str, Any]:
        given = context["test"]["metadata"]["input"]
        text = self._as_written(context["prompt"]["raw"])
        if self._function and self._function.takes_episode:
            return self._provider(text, None, {**context, "prompt": {"raw": text}})
        start = time.perf_counter()
        if self._function is None:
            reply = post(self._setup.agent, text, given)
        elif self._function.carrier or not self._setup.instructions:
            reply = self._call(given, text)
        else:
            reply = self._call_on_file(given, text, self._setup.instructions)
        return {
            "latencyMs": round((time.perf_counter() - start) * 1000),
            **as_response(reply, given),
        }

    def _call(self, given: Mapping[str, Any], carried: object) -> Any:
        assert self._function
        reply = self._function(given, carried)
        return self._loop.run(_awaited(reply)) if inspect.isawaitable(reply) else reply

    def _play(self, episode: Episode, given: Mapping[str, Any]) -> Outcome:
        reply = self._call(given, episode)
        return (
            reply if isinstance(reply, Outcome) else Outcome(as_text(as_response(reply)["output"]))
        )

    def _call_on_file(self, given: Mapping[str, Any], text: str, path: Path) -> Any:
        """A function that takes no instructions counts only if it is seen to read these."""
        fix = f"Give {self._setup.agent} a parameter named `instructions`."
        if text.split() != self._versions[0].split():
            raise InputError(f"The agent can run only on {path.name} as it is on disk. {fix}")
        reply = self._call(given, None)
        if not self._opened:
            raise InputError(f"The agent never opened this copy of {path.name}. {fix}")
        return reply

    def _watch(self, wanted: Path, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not self._opened and not isinstance(arguments[0], int):
            name = os.fsdecode(arguments[0])
            self._opened = name.endswith(wanted.suffix) and Path(name).resolve() == wanted

    def _as_written(self, raw: str) -> str:
        """promptfoo trims a .txt file and changes its line ends, which production does not."""
        raw = raw.removeprefix("\ufeff")
        return next((t for t in self._versions if t.replace("\r\n", "\n").strip() == raw), raw)


_agent = cache(_Agent)


def _versions(path: Path) -> list[str]:
    drafts = (p for p in path.parent.glob(f"*{path.suffix}") if family(p) == family(path))
    return [read_text(version) for version in (path, *drafts)]


async def _awaited(reply: Any) -> Any:
    return await reply
