"""What `improve` and `learn` share, to run the loop on a promptfoo project."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ratchet._cli.common import emit
from ratchet._errors import InputError, RatchetError
from ratchet._files import overwrite
from ratchet._promptfoo.config import default_config

if TYPE_CHECKING:
    from ratchet._improve.command import Options
    from ratchet._runner.budget import Budget

DEFAULT_RUNS = 600

MaxRuns = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, help=f"The most runs. Default: {DEFAULT_RUNS}, if no --max-cost."
    ),
]
MaxCost = Annotated[
    float | None,
    typer.Option(metavar="USD", help="The most for the runs and the reviser together."),
]


def budget_of(max_runs: int | None, max_cost: float | None) -> "Budget":
    from ratchet._runner.budget import Budget

    if max_cost is not None and not 0 < max_cost < float("inf"):
        raise InputError(f"--max-cost is {max_cost}. Use a number of dollars above 0.")
    return Budget(max_runs or (None if max_cost else DEFAULT_RUNS), max_cost)


def run_loop(
    config: Path | None,
    options: "Options",
    budget: "Budget",
    *,
    model: str | None,
    workers: int | None,
    fresh: bool,
    html: Path | None,
    as_json: bool,
) -> None:
    from ratchet._improve import command, text
    from ratchet._runner.process import Workspace
    from ratchet._runner.runner import RunSettings, open_runner
    from ratchet._runner.store import Job

    # The search picks versions for how their runs came out, so no gate may borrow those.
    name = "learn" if options.guards else "improve"
    job = Job(f"{name} {options.start or ''}{' '.join(options.parts)}", "improve", fresh)
    settings = RunSettings(budget, Workspace().with_model(model), workers, [html] if html else [])
    with open_runner(config or default_config(), job, settings) as runner:
        try:
            report = command.improve(runner, options)
        except InputError:
            raise
        except (RatchetError, KeyboardInterrupt) as error:
            stop = RatchetError(
                f"{str(error) or 'Interrupted.'}\nPaid work is saved, and the same command resumes."
            )
            stop.exit_code = getattr(error, "exit_code", stop.exit_code)
            raise stop from None
        emit(report, text.render, as_json)
        if html:
            from ratchet._report import improving

            overwrite(html, improving.html(report, runner.results(), runner.suite.folder))
    if not report.finished:
        raise typer.Exit(3)
