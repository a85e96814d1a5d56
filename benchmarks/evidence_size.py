"""The size of the reviser's request after ten versions of the retail agent, on the stand-in.

python benchmarks/evidence_size.py
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import copy_suite, output_of
from ratchet import ToolStep, Transcript
from ratchet._results.read import read_results

VERSIONS = 10


def evaluate(project: Path, seed: int) -> None:
    command = ["promptfoo", "eval", "--filter-providers", "retail", "--no-table", "-o", "out.json"]
    output_of(command, project, {"RATCHET_SEED": str(seed)})


def revise(project: Path, *arguments: str) -> Any:
    command = ["ratchet", "revise", "out.json", "--reviser", "standin", "--json", *arguments]
    return json.loads(output_of(command, project, {}))


def content(transcript: Transcript) -> Iterator[object]:
    """What was said and done, without the timings, the token counts or the final records."""
    for step in transcript.steps:
        yield (step.name, step.arguments, step.result) if isinstance(step, ToolStep) else step.text


def main(project: Path) -> None:
    copy_suite(project)
    for version in project.glob("agents/retail/instructions/r*.md"):
        version.unlink()
    for seed in range(VERSIONS - 1):
        evaluate(project, seed)
        # The stand-in soon has nothing to add, and then a new line starts from the baseline.
        if not revise(project)["attempt"]["version"]:
            revise(project, "--from", "baseline")
    evaluate(project, VERSIONS)

    preview = revise(project, "--dry-run")
    results = read_results([project / "out.json"])
    runs = [run for runs in results.runs.values() for run in runs]
    said = [list(content(run.transcript)) for run in runs if run.transcript]
    full = len(json.dumps(said, separators=(",", ":")))
    size = len(preview["system"] + preview["message"])
    causes = {
        (check.name, line.rpartition(" Rule: ")[2])
        for run in runs
        for check in run.checks
        if not check.passed
        for line in check.reason.splitlines()
    }
    evidence = json.loads(preview["message"])["evidence"]
    shown = {(c["check"], c["rule"]) for c in evidence["causes"] + evidence["other_causes"]}
    print(f"Stand-in, not an LLM: {len(results.runs)} versions, {len(runs)} runs.")
    print(f"Request: {size:,} characters. Transcripts: {full:,}. Share: {size / full:.1%}.")
    print(f"Causes of failure in the request: {len(causes & shown)} of {len(causes)}.")
    print(f"Earlier revisions in it: {len(evidence['earlier'])}. Left out: {preview['left_out']}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
