import sys
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ratchet._cli.common import AsJson, HtmlFile, emit, load_dotenv
from ratchet._errors import InputError
from ratchet._files import overwrite
from ratchet._promptfoo.config import default_config


def _option(metavar: str, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False, **settings)


def gate(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RESULTS.json]...", help="Judge these, and run nothing."),
    ] = None,
    config: Annotated[
        Path | None, _option("FILE", "Run what is needed, from this config.", "--config", "-c")
    ] = None,
    base: Annotated[str | None, _option("LABEL", "The version in use.")] = None,
    candidate: Annotated[str | None, _option("LABEL", "The version to judge.")] = None,
    base_ref: Annotated[str | None, _option("REF", "Take the base from this git ref.")] = None,
    rule: Annotated[
        Literal["no-harm", "adopt"], typer.Option(help="adopt asks for a confirmed gain as well.")
    ] = "no-harm",
    all_pass: Annotated[bool, typer.Option("--all-pass", help="Block on any failure.")] = False,
    critical: Annotated[list[str] | None, _option("CHECK", "Block if this check fails.")] = None,
    max_cost_rise: Annotated[
        float | None, _option("PERCENT", "Block a larger rise in cost per run.", min=0)
    ] = None,
    max_time_rise: Annotated[
        float | None, _option("PERCENT", "Block a larger rise in median time.", min=0)
    ] = None,
    max_runs: Annotated[int | None, _option("N", "Make at most this many runs.", min=1)] = None,
    max_cost: Annotated[float | None, _option("USD", "Start no run past this.", min=0)] = None,
    model: Annotated[
        str | None, _option("MODEL", "The agent's model.", "--model", envvar="RATCHET_MODEL")
    ] = None,
    case: Annotated[list[str] | None, _option("ID", "Run only this case.")] = None,
    jobs: Annotated[int | None, _option("N", "Runs at once.", "--jobs", "-j", min=1)] = None,
    ignore: Annotated[
        list[str] | None, _option("GLOB", "With --base-ref: files that no run depends on.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Do not resume.")] = False,
    partial: Annotated[
        bool, typer.Option("--partial", help="The saved results leave out cases on purpose.")
    ] = False,
    markdown: Annotated[
        Path | None, _option("FILE", "Also write the verdict here, for a pull request.")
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
    cost, time = (None if rise is None else rise / 100 for rise in (max_cost_rise, max_time_rise))
    model = (model or "").strip() or None
    policy = Policy(Criteria(rule == "adopt", cost, time), all_pass, critical or (), model)
    named = {"--base-ref": base_ref, "--base": base, "--candidate": candidate, "--model": model}
    options = [*_words(named), *["--all-pass"] * all_pass]
    options += [word for check in critical or () for word in ("--critical", check)]

    with ExitStack() as until_reported:
        if files and base and candidate:
            from ratchet._gate.saved import gate_saved

            load_dotenv()  # With -c, each side reads its own, in promptfoo.
            rises = {"--max-cost-rise": max_cost_rise, "--max-time-rise": max_time_rise}
            settle = [*options, *_words({"--rule": rule, **rises})]
            verdict = gate_saved(files, (base, candidate), policy, options, settle, partial)
        else:
            from ratchet._gate.session import GateOptions, gate_columns, gate_ref
            from ratchet._runner.budget import Budget
            from ratchet._runner.runner import RunSettings

            config = config or default_config()
            command = ["ratchet", "gate", "-c", str(config), *options]
            again = ["ratchet", *(word for word in sys.argv[1:] if word != "--fresh")]
            outputs = [path for path in (markdown, html) if path]
            settings = RunSettings(Budget(max_runs, max_cost), workers=jobs, outputs=outputs)
            asked = GateOptions(config, policy, settings, case or (), fresh, command, again)
            verdict = until_reported.enter_context(
                gate_ref(asked, base_ref, candidate, ignore or ())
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
