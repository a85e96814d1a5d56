"""The `ratchet` command."""

import pkgutil
import sys

import typer

from ratchet._cli import commands
from ratchet._errors import RatchetError
from ratchet._terminal import inert

app = typer.Typer(
    help="Improve an LLM agent's instructions, and prove that a change is safe to merge.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _module in pkgutil.iter_modules(commands.__path__):
    app.command()(pkgutil.resolve_name(f"{commands.__name__}.{_module.name}:{_module.name}"))


def main() -> None:
    try:
        app()
    except RatchetError as error:
        print(inert(str(error)), file=sys.stderr)
        sys.exit(error.exit_code)
