from pathlib import Path
from typing import Annotated

import typer

from ratchet._cli.common import AsJson, Config, emit
from ratchet._promptfoo.config import default_config


def regrade(
    file: Annotated[
        Path, typer.Argument(metavar="RESULTS.json", help="Saved by promptfoo eval -o.")
    ],
    config: Config = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: beside the results file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Grade saved runs again with the checks as they are now. The agent is not run."""
    from ratchet._regrade import command, text

    report = command.regrade(file, config or default_config(), out)
    emit(report, text.render, as_json)
    if report.unmatched:
        raise typer.Exit(3)
