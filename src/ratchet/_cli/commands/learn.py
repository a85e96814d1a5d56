from pathlib import Path
from typing import Annotated, Literal

import typer

from ratchet._cli import improving, revising, running
from ratchet._cli.common import AsJson, Config, HtmlFile, emit, load_dotenv
from ratchet._errors import InputError
from ratchet._files import overwrite
from ratchet._terminal import say


def learn(
    agent: Annotated[
        str | None, typer.Argument(metavar="[AGENT]", help="A folder in agents/.")
    ] = None,
    config: Config = None,
    logs: Annotated[
        list[Path] | None,
        typer.Option("--runs-from", metavar="FILE", help="Find guards in logged conversations."),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="LABEL",
            help="The version to start from. Default: AGENT's first, or the config's newest.",
        ),
    ] = None,
    parts: revising.Parts = None,
    model: running.AgentModel = None,
    reviser: revising.Reviser = None,
    max_runs: improving.MaxRuns = None,
    max_cost: improving.MaxCost = None,
    out: revising.Out = None,
    workers: running.Jobs = None,
    fresh: running.Fresh = False,
    html: HtmlFile = None,
    as_json: AsJson = False,
    memory: Annotated[
        Literal["none", "append", "lessons", "rules"] | None,
        typer.Option(
            help="With a learning.py, what is kept: nothing, every lesson, the lessons that "
            "work, or those and verified rules. Default: rules if there is a verifier.",
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, help="With a learning.py: picks the tasks.")
    ] = 0,
    rounds: Annotated[
        int | None,
        typer.Option(
            "--rounds",
            "--runs",
            metavar="N",
            min=1,
            help="With a learning.py: the most rounds of tasks.",
        ),
    ] = None,
    lesson: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="With a learning.py: a lesson to start with."),
    ] = None,
) -> None:
    """Turn an agent's failures into lessons, and into code that enforces them."""
    from ratchet._learn import agents

    if sum(map(bool, (agent, config, logs))) > 1:
        raise InputError("Give one of AGENT, --config and --runs-from.")
    budget = improving.budget_of(max_runs, max_cost)
    load_dotenv()
    of_course: dict[str, object] = {
        "--memory": memory,
        "--seed": seed,
        "--rounds": rounds,
        "--lesson": lesson,
    }
    of_config: dict[str, object] = {"--part": parts, "--jobs": workers, "--fresh": fresh}
    if logs:
        from ratchet._learn import logged

        of_agent: dict[str, object] = {
            "--from": start,
            "--model": model,
            "--max-runs": max_runs,
            "--html": html,
        }
        _refuse(of_course | of_config | of_agent, "--runs-from runs no agent")
        emit(logged.learn(logs, revising.named(reviser), max_cost, out), logged.render, as_json)
    elif agent and agents.has_course(agent):
        from ratchet._learn import command, text
        from ratchet._models.connect import agent_model_name

        _refuse(of_config | {"--reviser": reviser}, f"{agent} learns by its learning.py")
        report, learned = command.run(
            agent,
            memory=memory,
            seed=seed,
            runs=rounds,
            model=model or agent_model_name(),
            start=start,
            given=lesson or [],
            out=out,
            budget=budget,
            progress=lambda event: say(text.progress(event)),
        )
        emit(report, text.render, as_json)
        if html:
            from ratchet._report import learning

            overwrite(html, learning.html(report, learned))
    else:
        from ratchet._improve.command import Options

        _refuse(of_course, "There is no learning.py in use")
        options = Options(
            start=f"{agent}/{agents.version(agent, start).stem}" if agent else start,
            reviser=revising.named(reviser),
            out=out,
            evidence_tokens=revising.EVIDENCE_TOKENS,
            max_growth=revising.IMPROVE_GROWTH,
            parts=parts or (),
            examples=False,
            guards=True,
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


def _refuse(options: dict[str, object], why: str) -> None:
    for name in filter(options.get, options):
        raise InputError(f"{why}, so {name} does not apply.")
