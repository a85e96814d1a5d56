from typing import Annotated

import typer

from ratchet._cli import running
from ratchet._cli.common import AsJson, Config, emit
from ratchet._promptfoo.config import default_config


def accept(
    config: Config = None,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why you accept it. The reviewer sees this.")
    ] = "",
    repeats: Annotated[
        int, typer.Option(metavar="N", min=1, max=100, help="The most runs of each case.")
    ] = 5,
    max_runs: running.MaxRuns = None,
    max_cost: running.MaxCost = None,
    model: running.Model = None,
    jobs: running.Jobs = None,
    prepare: running.Prepare = None,
    serve: running.Serve = None,
    fresh: running.Fresh = False,
    as_json: AsJson = False,
) -> None:
    """Measure the working tree and write ratchet.lock, the pass rates that the gate protects."""
    from ratchet._ref import accept as accepting
    from ratchet._runner.budget import Budget
    from ratchet._runner.runner import RunSettings
    from ratchet._runner.settings import ProjectSettings

    settings = RunSettings(
        Budget(max_runs, max_cost), workers=jobs, flags=ProjectSettings(prepare, serve)
    )
    model = (model or "").strip() or None
    with accepting.accept(
        config or default_config(), reason, repeats, model, settings, fresh
    ) as done:
        emit(done, accepting.render, as_json)
