"""The arguments and the output that the subcommands share."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import asdict, fields, replace
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from ratchet._errors import InputError
from ratchet._files import read_text
from ratchet._promptfoo import env_file
from ratchet._secrets import SECRET_NAME, redact
from ratchet._terminal import inert

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Report = TypeVar("Report", bound="DataclassInstance")

ResultFiles = Annotated[
    list[Path], typer.Argument(metavar="RESULTS.json...", help="Saved by promptfoo eval -o.")
]
Config = Annotated[
    Path | None,
    typer.Option("--config", "-c", metavar="CONFIG", help="Default: promptfoo's, in this folder."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _page_path(path: Path | None) -> Path | None:
    """Before any run is paid for. The ending keeps `--html a.json b.json` from losing results."""
    if path is None:
        return None
    if path.suffix.lower() not in (".html", ".htm") or os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"--html names the page to write, not {path}. Use a name like report.html")
    folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"Cannot write in {folder}. Give --html another place.")
    return path


HtmlFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", callback=_page_path, help="Also write a report, as one HTML file."
    ),
]


def load_dotenv() -> None:
    """As promptfoo does, so that a key kept there is both used and hidden."""
    if (path := Path(".env")).is_file():
        for name, value in env_file.parse(read_text(path)).items():
            os.environ.setdefault(name, value)


def hide_secrets_from_above() -> None:
    """An agent may load a .env itself, also from a folder above, and quote it.

    Only the secrets are taken, as each of the two usual parsers reads them.
    """
    here = Path.cwd()
    for path in (folder / ".env" for folder in (here, *here.parents)):
        if os.path.isfile(path) and os.access(path, os.R_OK):  # noqa: PTH113
            from dotenv.parser import parse_stream

            text = path.read_text("utf-8-sig", "replace")
            by_node = env_file.parse(text)
            by_python = {entry.key: entry.value for entry in parse_stream(StringIO(text))}
            loaded = by_node if path.parent == here else os.environ
            for name, value in (*by_python.items(), *by_node.items()):
                if name and value and SECRET_NAME.match(name) and value != loaded.get(name):
                    mark = "" if value == by_python.get(name) else "N"
                    os.environ[f"DOTENV{len(path.parts)}{mark}_{name}"] = value


def emit(report: Report, render: Callable[[Report], str], as_json: bool) -> None:
    """Every report leaves here: without secrets, and saying so if the stand-in had a part in it."""
    from ratchet._models.interface import NOTICE

    notice = f"\n{NOTICE}" if getattr(report, "standin", False) else ""
    text = _json(report) if as_json else inert(redact(render(report))) + notice
    encoding = sys.stdout.encoding
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _json(report: "DataclassInstance") -> str:
    """A field with repr=False is for the HTML report alone."""
    unshown = dict.fromkeys(field.name for field in fields(report) if not field.repr)
    data = redact(asdict(replace(report, **unshown)))
    return json.dumps({name: data[name] for name in data if name not in unshown}, indent=2)
