"""The options of the commands that pay for runs."""

from typing import Annotated, Any

import typer


def option(metavar: str, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False, **settings)


MaxRuns = Annotated[int | None, option("N", "Make at most this many runs.", min=1)]
MaxCost = Annotated[float | None, option("USD", "Start no run once this much is spent.", min=0)]
Model = Annotated[
    str | None, option("MODEL", "The agent's model.", "--model", envvar="RATCHET_MODEL")
]
AgentModel = Annotated[
    str | None, option("MODEL", "The agent's model. Default: RATCHET_MODEL.", "--model")
]
"""Unlike `Model`, it leaves the variable to be read after .env."""
Jobs = Annotated[int | None, option("N", "Runs at once.", "--jobs", "-j", min=1)]
Prepare = Annotated[str | None, option("COMMAND", "Builds or installs each side before it runs.")]
Serve = Annotated[str | None, option("COMMAND", "Starts each side's server on $PORT.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Use no stored run.")]
