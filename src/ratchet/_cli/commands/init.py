from pathlib import Path
from typing import Annotated

import typer

from ratchet._cli.common import AsJson, emit
from ratchet._errors import InputError


def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write.")] = Path(),
    agent: Annotated[
        str | None, typer.Option(metavar="MODULE:FUNCTION|URL", help="Your own agent.")
    ] = None,
    instructions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Its prompt file, unless that is in its code."),
    ] = None,
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its cases: CSV, YAML or JSON Lines.")
    ] = None,
    baselines: Annotated[
        bool, typer.Option("--baselines", help="The example agents, without our revisions.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Start a project, around your own agent or the example agents."""
    from ratchet._init.bundled import init_bundled
    from ratchet._init.layout import render
    from ratchet._init.own import init_own

    if baselines and agent:
        raise InputError("--baselines is for the example agents. Leave out --agent.")
    if agent and cases:
        created = init_own(folder, agent, instructions, cases)
    elif (agent, instructions, cases) == (None, None, None):
        created = init_bundled(folder, baselines)
    else:
        raise InputError("Your own agent needs both --agent and --cases.")
    emit(created, render, as_json)
