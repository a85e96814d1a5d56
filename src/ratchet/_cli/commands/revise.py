from pathlib import Path
from typing import Annotated

import typer

from ratchet._cli.common import AsJson, ResultFiles, emit


def revise(
    files: ResultFiles,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="LABEL", help="The version to revise. Default: the newest."),
    ] = None,
    reviser: Annotated[
        str | None,
        typer.Option(metavar="MODEL", envvar="RATCHET_REVISER", help="The model that revises."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to write it. Default: beside its parent."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the next version from saved results, or keep this one and say why."""
    from ratchet._results.read import read_results
    from ratchet._revise import parent, step, text

    results = read_results(files)
    column = parent.choose(results, start)
    runs = results.runs[column]
    revision = step.revise(parent.locate(column), runs, step.reviser_for(reviser, runs), out)
    emit(revision, text.render, as_json)
    if revision.attempt.status == "refused":
        raise typer.Exit(3)
