import sys
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from ratchet._cli import running
from ratchet._cli.common import AsJson, HtmlFile, emit, load_dotenv
from ratchet._cli.running import option
from ratchet._errors import InputError
from ratchet._files import overwrite
from ratchet._promptfoo.config import default_config


def gate(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RESULTS.json]...", help="Judge these, and run nothing."),
    ] = None,
    config: Annotated[
        Path | None, option("FILE", "Run the cases of this promptfoo config.", "--config", "-c")
    ] = None,
    base: Annotated[str | None, option("LABEL", "The version in use.")] = None,
    candidate: Annotated[str | None, option("LABEL", "The version to judge.")] = None,
    base_ref: Annotated[str | None, option("REF", "Take the base from this git ref.")] = None,
    rule: Annotated[
        Literal["no-harm", "adopt"], typer.Option(help="adopt also requires a confirmed gain.")
    ] = "no-harm",
    all_pass: Annotated[bool, typer.Option("--all-pass", help="Block on any failure.")] = False,
    critical: Annotated[list[str] | None, option("CHECK", "Block if this check fails.")] = None,
    max_cost_rise: Annotated[
        float | None, option("PERCENT", "Block a larger rise in cost per run.", min=0)
    ] = None,
    max_time_rise: Annotated[
        float | None, option("PERCENT", "Block a larger rise in median time.", min=0)
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Block on a broken case, even if others now pass.")
    ] = False,
    margin: Annotated[
        float | None, option("POINTS", "Allow a net fall of this much.", min=0, max=100)
    ] = None,
    no_blame: Annotated[
        bool, typer.Option("--no-blame", help="Do not look for the lines that broke a case.")
    ] = False,
    max_runs: running.MaxRuns = None,
    max_cost: running.MaxCost = None,
    model: running.Model = None,
    case: Annotated[list[str] | None, option("ID", "Run only this case.")] = None,
    jobs: running.Jobs = None,
    prepare: running.Prepare = None,
    serve: running.Serve = None,
    shared: Annotated[
        list[str] | None, option("GLOB", "With --base-ref: ignored files that both sides may use.")
    ] = None,
    ignore: Annotated[
        list[str] | None, option("GLOB", "With --base-ref: files that no run depends on.")
    ] = None,
    fresh: running.Fresh = False,
    partial: Annotated[
        bool, typer.Option("--partial", help="The saved results leave out cases on purpose.")
    ] = False,
    markdown: Annotated[
        Path | None, option("FILE", "Also write the verdict here, for a pull request.")
    ] = None,
    html: HtmlFile = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a change is safe to merge. Exits 0 pass, 1 blocked, 3 inconclusive."""
    from ratchet._gate import text
    from ratchet._gate.rules import Criteria
    from ratchet._gate.verdict import EXIT_CODES, Policy

    if files and (config or base_ref or max_runs or max_cost is not None or case):
        raise InputError(
            "Saved results are judged as they are. Leave out either them, or -c, --base-ref, "
            "--case and the budgets."
        )
    if markdown and markdown.suffix.lower() == ".json":  # As in `--markdown a.json b.json`.
        raise InputError(f"--markdown names the file to write, not {markdown}. Try verdict.md")
    if base_ref and base:
        raise InputError("--base and --base-ref both name the base. Give one.")
    if not base_ref and not (base and candidate):
        raise InputError("Name the versions: --base LABEL --candidate LABEL, or --base-ref REF.")
    if strict and margin:
        raise InputError("--strict allows no broken case, and --margin allows some. Give one.")
    cost, time = (None if rise is None else rise / 100 for rise in (max_cost_rise, max_time_rise))
    model = (model or "").strip() or None
    policy = Policy(Criteria(rule == "adopt", cost, time, strict), all_pass, critical or (), model)
    named = {"--base-ref": base_ref, "--base": base, "--candidate": candidate, "--model": model}
    named |= {"--prepare": prepare, "--serve": serve}
    options = [*_words(named), *["--all-pass"] * all_pass]
    options += [word for pattern in shared or () for word in ("--shared", pattern)]
    options += [word for pattern in ignore or () for word in ("--ignore", pattern)]
    options += [word for check in critical or () for word in ("--critical", check)]

    with ExitStack() as until_reported:
        if files and base and candidate:
            from ratchet._gate.saved import gate_saved

            load_dotenv()  # With -c, each side reads its own, in promptfoo.
            rises = {"--max-cost-rise": max_cost_rise, "--max-time-rise": max_time_rise}
            settle = [*options, *_words({"--rule": rule, "--margin": margin, **rises})]
            settle, policy = [*settle, *["--strict"] * strict], policy.with_margin(margin)
            verdict = gate_saved(files, (base, candidate), policy, options, settle, partial)
        else:
            from ratchet._gate.session import GateOptions, gate_columns
            from ratchet._ref.against import gate_ref
            from ratchet._runner.budget import Budget
            from ratchet._runner.runner import RunSettings
            from ratchet._runner.settings import ProjectSettings

            config = config or default_config()
            command = ["ratchet", "gate", "-c", str(config), *options]
            again = ["ratchet", *(word for word in sys.argv[1:] if word != "--fresh")]
            outputs = [path for path in (markdown, html) if path]
            flags = ProjectSettings(prepare, serve, shared or (), ignore or (), margin)
            budget = Budget(max_runs, max_cost)
            settings = RunSettings(budget, workers=jobs, outputs=outputs, flags=flags)
            asked = GateOptions(
                config, policy, settings, case or (), fresh, not no_blame, command, again
            )
            verdict = until_reported.enter_context(
                gate_ref(asked, base_ref, candidate)
                if base_ref
                else gate_columns(asked, base or "", candidate or "")
            )
        emit(verdict, text.render, as_json)
        if markdown:
            overwrite(markdown, text.markdown(verdict))
        if html:
            from ratchet._report import gating

            overwrite(html, gating.html(verdict))
    raise typer.Exit(EXIT_CODES[verdict.verdict])


def _words(options: Mapping[str, object]) -> list[str]:
    given = ((name, value) for name, value in options.items() if value not in (None, "no-harm"))
    return [word for name, value in given for word in (name, str(value))]
