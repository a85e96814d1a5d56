"""The `ratchet` command."""

import os
import pkgutil
import signal
import sys
import traceback
from contextlib import suppress
from io import TextIOWrapper
from typing import Annotated, NoReturn, cast

import typer

from ratchet._cli import commands
from ratchet._cli.common import hide_secrets_from_above
from ratchet._errors import RatchetError
from ratchet._terminal import clip, say

app = typer.Typer(
    help="Improve an LLM agent's instructions, and prove that a change is safe to merge.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _module in pkgutil.iter_modules(commands.__path__):
    app.command()(pkgutil.resolve_name(f"{commands.__name__}.{_module.name}:{_module.name}"))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("prompt-ratchet"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show Ratchet's version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    _use_utf8_names()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # As a cancelled CI job sends it.
    try:
        hide_secrets_from_above()
        app()
    except RatchetError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python would try the output again at exit.
        _fail(f"Cannot go on with {error.filename or 'the command'}: {error.strerror or error}.")
    except Exception as error:  # Python's own exit code, 1, would say that the gate has blocked.
        if os.environ.get("RATCHET_TRACEBACK"):
            traceback.print_exc()
        _fail(f"Ratchet crashed: {clip(repr(error), 300)}\nRATCHET_TRACEBACK=1 shows where.")


def _use_utf8_names() -> None:
    """promptfoo takes paths as UTF-8 in any locale, and Python can be told to only as it starts."""
    if sys.getfilesystemencoding() != "utf-8":
        options = ["-X", "utf8", "-X", f"ratchet_terminal={sys.stdout.encoding}"]
        command = [sys.executable, *options, *sys.orig_argv[1:]]
        os.execve(sys.executable, command, {**os.environ, "PYTHONUTF8": "1"})
    if encoding := sys._xoptions.get("ratchet_terminal"):
        for stream in (sys.stdout, sys.stderr):
            cast(TextIOWrapper, stream).reconfigure(encoding=encoding, errors="backslashreplace")


def _fail(message: str, code: int = RatchetError.exit_code) -> NoReturn:
    with suppress(OSError):
        say(message)
    sys.exit(code)
