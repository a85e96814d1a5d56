from pathlib import Path
from typing import Annotated

import typer

from ratchet._cli import revising
from ratchet._cli.common import AsJson, emit, load_dotenv
from ratchet._cli.running import option


def cases(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG...", help="JSON Lines or CSV.")],
    out: Annotated[Path, option("FILE", "The case file to write: YAML, JSON or JSON Lines.")],
    count: Annotated[int, option("N", "The most cases. Default: 50.", min=1, max=1_000)] = 50,
    reviser: revising.Reviser = None,
    as_json: AsJson = False,
) -> None:
    """Draft cases from logged conversations, the flagged ones first."""
    from ratchet._logs.command import draft_cases, render
    from ratchet._revise.reviser import choose_model

    load_dotenv()
    name = revising.named(reviser)
    model = choose_model(name, on_standin=False) if name else None
    emit(draft_cases(logs, out, count, model), render, as_json)
