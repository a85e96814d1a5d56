"""Runs the gate, and leaves a verdict for the job summary whatever happens to it."""

import glob
import os
import shlex
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from ratchet._ci.runner import append
from ratchet._errors import InputError
from ratchet._gate.text import markdown
from ratchet._gate.verdict import EXIT_CODES, Verdict
from ratchet._terminal import clip, listing

VERDICT = "verdict.md"

_OUTCOMES = {code: outcome for outcome, code in EXIT_CODES.items()}


def main() -> int:
    folder = Path(tempfile.mkdtemp(prefix="ratchet-", dir=os.environ["RUNNER_TEMP"]))
    page = folder / VERDICT
    # The log is about to show what cases and replies say, and a runner obeys some lines of it.
    print(f"::stop-commands::{(resume := uuid.uuid4().hex)}", flush=True)
    try:
        outputs = ["--markdown", str(page), "--html", str(folder / "report.html")]
        code, said = _gate([*_arguments(), *outputs])
    except InputError as error:
        code, said = error.exit_code, str(error)
        print(said)
    finally:
        print(f"::{resume}::", flush=True)
    if code not in _OUTCOMES or not page.exists():
        code = EXIT_CODES["inconclusive"]
        page.write_text(markdown(Verdict("inconclusive", clip(said, 1000))), "utf-8")
    append("GITHUB_STEP_SUMMARY", page.read_text("utf-8"))
    append("GITHUB_OUTPUT", f"verdict={_OUTCOMES[code]}\nfolder={folder}\n")
    return code


def _arguments() -> list[str]:
    keys, config, ref, model, results, extra = (
        os.environ.get(f"GATE_{name}", "").strip()
        for name in ("KEYS", "CONFIG", "BASE_REF", "MODEL", "RESULTS", "ARGUMENTS")
    )
    _require(keys.replace(",", " ").split())
    try:
        arguments = [*(["--model", model] if model else []), *shlex.split(extra)]
    except ValueError as error:
        raise InputError(f"The input `arguments` cannot be split: {error}.") from None
    if not results:
        return ["--config", config, "--base-ref", _base_ref(ref), *arguments]
    if not (files := sorted(glob.glob(results, recursive=True))):  # noqa: PTH207
        raise InputError(f"No results were saved at {results}. See the jobs that make them.")
    return [*files, *arguments]


def _require(keys: list[str]) -> None:
    """Before anything runs, as an agent without its key may answer all the same."""
    if not keys:
        raise InputError("Set the input `keys` to the variables that the agent needs, or to none.")
    if missing := [key for key in keys if key != "none" and not os.environ.get(key, "").strip()]:
        raise InputError(
            f"Nothing was judged, for want of {listing(missing)}. A pull request from a fork gets "
            "no secrets: review it, then push it to a branch of this repository."
        )


def _base_ref(given: str) -> str:
    """In a merge queue too it is the branch, so that all that would be merged is judged."""
    branch = os.environ.get("GATE_BRANCH", "").removeprefix("refs/heads/")
    if not (given or branch):
        raise InputError("This is no pull request and no merge queue. Set the input `base-ref`.")
    return given or f"origin/{branch}"


def _gate(arguments: list[str]) -> tuple[int, str]:
    """The exit code, and the last words on standard error, which are logged as they come."""
    command = [sys.executable, "-P", "-c", "from ratchet._cli import main; main()", "gate"]
    lines = []
    with subprocess.Popen([*command, *arguments], stderr=subprocess.PIPE, errors="replace") as gate:
        for line in gate.stderr or ():
            print(line, end="", flush=True)
            lines.append(line.strip())
    return gate.returncode, " ".join(lines[-2:]) or "The gate was stopped."
