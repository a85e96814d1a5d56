from typing import Annotated, Literal

import typer

from ratchet._cli import revising
from ratchet._cli.common import AsJson, Config, HtmlFile, emit, load_dotenv
from ratchet._cli.running import option
from ratchet._errors import InputError, RatchetError
from ratchet._files import overwrite
from ratchet._promptfoo.config import default_config

DEFAULT_RUNS = 600


def improve(
    config: Config = None,
    start: revising.Start = None,
    parts: revising.Parts = None,
    apply: revising.Apply = False,
    goal: Annotated[
        Literal["accuracy", "cost"], typer.Option(help="Pass more cases, or spend less on them.")
    ] = "accuracy",
    match: Annotated[
        str | None,
        option("LABEL", "Revise until the pass rate is within the margin of this column."),
    ] = None,
    margin: Annotated[
        float | None,
        option("POINTS", "The fall that --goal cost and --match allow.", min=0, max=100),
    ] = None,
    reviser: revising.Reviser = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="Sets RATCHET_MODEL for the agent."),
    ] = None,
    max_runs: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help=f"Default: {DEFAULT_RUNS}, unless --max-cost is set."
        ),
    ] = None,
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="For the runs and the reviser together.")
    ] = None,
    out: revising.Out = None,
    evidence_tokens: revising.EvidenceTokens = revising.EVIDENCE_TOKENS,
    max_growth: revising.MaxGrowth = revising.IMPROVE_GROWTH,
    no_examples: Annotated[
        bool, typer.Option("--no-examples", help="Copy no case into the prompt.")
    ] = False,
    workers: Annotated[
        int | None, typer.Option("--jobs", "-j", metavar="N", min=1, help="Runs at once.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Do not resume.")] = False,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Revise in a loop. A version is written only if held-out cases confirm its gain."""
    from ratchet._improve import command, text
    from ratchet._runner.budget import Budget
    from ratchet._runner.process import Workspace
    from ratchet._runner.runner import RunSettings, open_runner
    from ratchet._runner.store import Job

    if max_cost is not None and not 0 < max_cost < float("inf"):
        raise InputError(f"--max-cost is {max_cost}. Use a number of dollars above 0.")
    if match and goal == "cost":
        raise InputError("--match raises the pass rate, and --goal cost cuts. Give one at a time.")
    load_dotenv()
    budget = Budget(max_runs or (None if max_cost else DEFAULT_RUNS), max_cost)
    options = command.Options(
        start=start,
        reviser=revising.named(reviser),
        out=out,
        evidence_tokens=evidence_tokens,
        max_growth=max_growth,
        examples=not no_examples,
        parts=parts or (),
        apply=apply,
        goal=goal,
        match=match,
        margin=margin,
    )
    # The search picks versions for how their runs came out, so no gate may borrow those.
    job = Job(f"improve {start or ''}{' '.join(parts or ())}", "improve", fresh)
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
