import os
from pathlib import Path
from typing import Annotated

import typer

from ratchet._cli.common import AsJson, Config, emit, load_dotenv
from ratchet._cli.running import AgentModel
from ratchet._errors import InputError
from ratchet._promptfoo.config import default_config


def check(
    config: Config = None,
    model: AgentModel = None,
    results: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Price by these runs. Default: results/latest.json."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find mistakes in the set-up, and estimate the cost. Calls no model."""
    from ratchet._check.checkup import check_config
    from ratchet._check.text import render

    load_dotenv()
    named = (model or os.environ.get("RATCHET_MODEL", "")).strip()
    checkup = check_config(config or default_config(), named or None, results or ())
    emit(checkup, render, as_json)
    if checkup.problems:
        raise typer.Exit(InputError.exit_code)
