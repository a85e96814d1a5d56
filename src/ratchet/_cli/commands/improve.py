from typing import Annotated, Literal

import typer

from ratchet._cli import improving, revising, running
from ratchet._cli.common import AsJson, Config, HtmlFile, load_dotenv
from ratchet._errors import InputError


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
        running.option("LABEL", "Revise until the pass rate is within the margin of this column."),
    ] = None,
    margin: Annotated[
        float | None,
        running.option("POINTS", "The fall that --goal cost and --match allow.", min=0, max=100),
    ] = None,
    reviser: revising.Reviser = None,
    model: running.AgentModel = None,
    max_runs: improving.MaxRuns = None,
    max_cost: improving.MaxCost = None,
    out: revising.Out = None,
    evidence_tokens: revising.EvidenceTokens = revising.EVIDENCE_TOKENS,
    max_growth: revising.MaxGrowth = revising.IMPROVE_GROWTH,
    explore: revising.Explore = False,
    no_examples: Annotated[
        bool, typer.Option("--no-examples", help="Copy no case into the prompt.")
    ] = False,
    workers: running.Jobs = None,
    fresh: running.Fresh = False,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Revise in a loop. A version is written only if held-out cases confirm its gain."""
    from ratchet._improve.command import Options

    budget = improving.budget_of(max_runs, max_cost)
    if match and goal == "cost":
        raise InputError("--match raises the pass rate, and --goal cost cuts. Give one at a time.")
    load_dotenv()
    options = Options(
        start=start,
        reviser=revising.named(reviser),
        out=out,
        evidence_tokens=evidence_tokens,
        max_growth=max_growth,
        examples=not no_examples,
        explores=explore,
        parts=parts or (),
        apply=apply,
        goal=goal,
        match=match,
        margin=margin,
    )
    improving.run_loop(
        config,
        options,
        budget,
        model=model,
        workers=workers,
        fresh=fresh,
        html=html,
        as_json=as_json,
    )
