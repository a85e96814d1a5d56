from pathlib import Path
from typing import Annotated

import typer

from ratchet._cli.common import AsJson, emit
from ratchet._errors import InputError


def check(
    config: Annotated[
        Path, typer.Option("--config", "-c", metavar="CONFIG", help="The promptfoo config.")
    ] = Path("promptfooconfig.yaml"),
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", envvar="RATCHET_MODEL", help="The agent's model."),
    ] = None,
    results: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Price by these runs. Default: results/latest.json."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find what would make a verdict worthless, and estimate the cost. Calls no model."""
    from ratchet._check.checkup import check_config
    from ratchet._check.text import render

    checkup = check_config(config, (model or "").strip() or None, results or ())
    emit(checkup, render, as_json)
    if checkup.problems:
        raise typer.Exit(InputError.exit_code)
