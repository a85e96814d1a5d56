"""The options of the commands that write a version."""

import os
from pathlib import Path
from typing import Annotated

import typer

EVIDENCE_TOKENS = 12_000
REVISE_GROWTH = 2_000
IMPROVE_GROWTH = 6_000

Start = Annotated[
    str | None,
    typer.Option("--from", metavar="LABEL", help="The version to start from. Default: the newest."),
]
Reviser = Annotated[
    str | None,
    typer.Option(metavar="MODEL", help="The model that revises. Default: RATCHET_REVISER."),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Where to write the version. Default: beside its parent."),
]
Parts = Annotated[
    list[str] | None,
    typer.Option(
        "--part", metavar="FILE[:NAME]", help="Text to revise. Default: what the config holds."
    ),
]
Apply = Annotated[bool, typer.Option("--apply", help="Also make the edit in the files themselves.")]
EvidenceTokens = Annotated[
    int, typer.Option(metavar="N", min=1_000, help="The most evidence that one request holds.")
]
Explore = Annotated[
    bool, typer.Option("--explore", help="Let the reviser query all training runs with code first.")
]
MaxGrowth = Annotated[
    int, typer.Option(metavar="N", min=0, help="The most characters that the prompt may gain.")
]


def named(reviser: str | None) -> str | None:
    """Read after .env, which is later than typer would."""
    return reviser or os.environ.get("RATCHET_REVISER") or None
