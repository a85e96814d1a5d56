from typing import Annotated, Literal

import typer

from ratchet._cli.common import AsJson, HtmlFile, emit, load_dotenv
from ratchet._cli.revising import Out
from ratchet._files import overwrite
from ratchet._terminal import say


def learn(
    agent: Annotated[
        str, typer.Argument(metavar="AGENT", help="A folder in agents/ that has a learning.py.")
    ],
    memory: Annotated[
        Literal["none", "append", "lessons", "rules"] | None,
        typer.Option(
            help="What is kept: nothing, every lesson unchecked, the lessons that work, or those "
            "and verified rules. Default: rules where the agent has a verifier, else lessons."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Picks the tasks.")] = 0,
    runs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The most runs. Default: the agent's.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="Default: RATCHET_MODEL, or the stand-in."),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="LABEL", help="The version to start at. Default: the first."
        ),
    ] = None,
    lesson: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A lesson to start with. May be repeated."),
    ] = None,
    out: Out = None,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Let an agent learn from its failures. What it learns is written as a version."""
    from ratchet._learn import command, text
    from ratchet._models.connect import agent_model_name

    load_dotenv()
    report, learned = command.run(
        agent,
        memory=memory,
        seed=seed,
        runs=runs,
        model=model or agent_model_name(),
        start=start,
        given=lesson or [],
        out=out,
        progress=lambda event: say(text.progress(event)),
    )
    emit(report, text.render, as_json)
    if html:
        from ratchet._report import learning

        overwrite(html, learning.html(report, learned))
