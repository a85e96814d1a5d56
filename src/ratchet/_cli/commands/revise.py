from typing import Annotated

import typer

from ratchet._cli import revising
from ratchet._cli.common import AsJson, Config, ResultFiles, emit, load_dotenv


def revise(
    files: ResultFiles,
    start: revising.Start = None,
    config: Config = None,
    parts: revising.Parts = None,
    apply: revising.Apply = False,
    reviser: revising.Reviser = None,
    out: revising.Out = None,
    evidence_tokens: revising.EvidenceTokens = revising.EVIDENCE_TOKENS,
    max_growth: revising.MaxGrowth = revising.REVISE_GROWTH,
    explore: revising.Explore = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the request and its price, and send nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write the next version from saved results. If there is none to write, say why."""
    from ratchet._results.read import read_results
    from ratchet._revise import text
    from ratchet._revise.command import RevisionTask
    from ratchet._revise.parent import check_free
    from ratchet._revise.reviser import choose_model

    load_dotenv()
    reviser = revising.named(reviser)
    check_free(out)
    task = RevisionTask.prepare(read_results(files), start, evidence_tokens, config, parts or ())
    if dry_run:
        emit(task.preview(reviser), text.render_preview, as_json)
        return
    model = choose_model(reviser, on_standin=all(run.by_standin for run in task.runs))
    revision = task.revise(model, max_growth, out, apply, explore)
    emit(revision, text.render, as_json)
    if revision.attempt.status == "refused":
        raise typer.Exit(3)
