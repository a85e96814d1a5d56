from typing import Annotated

import typer

from ratchet._cli.common import AsJson, HtmlFile, ResultFiles, emit, load_dotenv
from ratchet._errors import RatchetError
from ratchet._files import overwrite


def compare(
    files: ResultFiles,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="LABEL", help="Compare all with this. Default: each with the one before."
        ),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="Split the totals by this metadata, such as scenario."),
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 3 if any run is invalid.")] = False,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Show how the versions in saved results compare."""
    from ratchet._compare import comparison, text
    from ratchet._results.read import read_results

    load_dotenv()
    results = read_results(files)
    report = comparison.compare(results, base, by)
    emit(report, text.render, as_json)
    if html:
        from ratchet._report import comparing

        overwrite(html, comparing.html(report, results))
    if strict and (invalid := sum(version.totals.invalid for version in report.versions)):
        raise RatchetError(
            f"Runs that were not graded: {invalid:,}. Retry them: promptfoo eval --retry-errors"
        )
