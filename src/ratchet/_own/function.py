"""An agent that is a Python function: finding it, and fitting a case to its parameters."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ratchet._cases.names import MESSAGE, plain
from ratchet._errors import InputError

_INSTRUCTIONS = ("instructions", "system_prompt", "system_message", "system", "prompt")
_WHOLE_CASE = ("case", "inputs", "fields", "vars")
_EPISODE = "episode"


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    call: Callable[..., Any]
    parameters: Mapping[str, inspect.Parameter]
    """Those that have a name."""
    takes_more: bool
    """Whether it has `**keywords`."""
    is_instructed: bool
    """Whether the project has instructions to give it."""

    @classmethod
    def load(cls, name: str, root: Path, is_instructed: bool = True) -> Self:
        """Import `module:function`, from `root` or its `src` before any installed copy."""
        module, _, attribute = name.partition(":")
        if not attribute or module.endswith(".py") or "/" in module:
            raise InputError(f"{name!r} names no agent. Use package.module:function, or a URL.")
        sys.path[:0] = [str(root.resolve()), str(root.resolve() / "src")]
        try:
            with redirect_stdout(sys.stderr):  # What it prints is no part of a report.
                call = pkgutil.resolve_name(name)
            every = inspect.signature(call).parameters.values()
        except ModuleNotFoundError as error:
            raise InputError(
                f"Cannot import {name}: {error}. Work from the folder that it is imported from, "
                "with Ratchet installed in the same environment."
            ) from None
        except (Exception, SystemExit) as error:
            raise InputError(f"Cannot load {name}: {error!r}") from None
        named = {p.name: p for p in every if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
        return cls(name, call, named, any(p.kind == p.VAR_KEYWORD for p in every), is_instructed)

    @property
    def takes_episode(self) -> bool:
        return _EPISODE in self.parameters

    @property
    def carrier(self) -> str | None:
        """The parameter that the instructions arrive in. A `prompt` alone is the message."""
        if not self.is_instructed:
            return None
        names = (name for name in (_EPISODE, *_INSTRUCTIONS) if name in self.parameters)
        found = next(names, None)
        messages = [name for name in self.parameters if MESSAGE.fullmatch(name)]
        return None if found == "prompt" and len(messages) == 1 else found

    def bind(self, given: Mapping[str, Any], carried: object) -> tuple[dict[str, Any], list[str]]:
        """The arguments by name, and the fields of the case that none of them holds.

        A field goes to the parameter of its name, and the message to the first one left.
        """
        fields = {plain(name): name for name in given}
        own = [name for name in self.parameters if name != self.carrier]
        taken = {name: fields[plain(name)] for name in own if plain(name) in fields}
        left = [name for name in given if name not in taken.values()]
        arguments = {name: given[field] for name, field in taken.items()}
        if whole := [name for name in own if name in _WHOLE_CASE and name not in taken]:
            arguments[whole[0]], left = dict(given), []
        elif (free := [name for name in own if name not in taken]) and (
            (field := message_field(given)) in left
        ):
            arguments[free[0]] = given[field]
            left.remove(field)
        if self.takes_more:
            arguments, left = {name: given[name] for name in left} | arguments, []
        for name in own:
            if name not in arguments and self.parameters[name].default is inspect.Parameter.empty:
                raise InputError(
                    f"{self.name} needs `{name}`, and the case has: {', '.join(given)}. Name a "
                    "column after it, or rename it `instructions` if that is what it takes."
                )
        return arguments | ({self.carrier: carried} if self.carrier else {}), left

    def __call__(self, given: Mapping[str, Any], carried: object) -> Any:
        arguments, _ = self.bind(given, carried)
        ordered = [p for p in self.parameters.values() if p.kind == p.POSITIONAL_ONLY]
        first = [arguments.pop(p.name, p.default) for p in ordered]
        return self.call(*first, **arguments)


def message_field(given: Mapping[str, Any]) -> str:
    """The field that holds what the customer says, or "" where that is unclear."""
    found = [name for name in given if MESSAGE.fullmatch(plain(name))]
    found = [name for name in found if plain(name) not in ("customer", "user")] or found
    found = found or list(given)
    return found[0] if len(found) == 1 else ""
