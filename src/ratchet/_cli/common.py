"""The arguments and the output that the subcommands share."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from ratchet._terminal import inert

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Report = TypeVar("Report", bound="DataclassInstance")

ResultFiles = Annotated[
    list[Path], typer.Argument(metavar="RESULTS.json...", help="Saved by promptfoo eval -o.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def emit(report: Report, render: Callable[[Report], str], as_json: bool) -> None:
    text = json.dumps(asdict(report), indent=2) if as_json else inert(render(report))
    print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding))
