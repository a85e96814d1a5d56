"""The size and the speed of the report on a large suite: copies of stand-in retail runs."""

import argparse
import json
import re
import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from playwright.sync_api import sync_playwright

import browsers
from measure import copy_suite, output_of
from ratchet import Transcript
from ratchet._compare.comparison import compare
from ratchet._files import MEGABYTE, overwrite
from ratchet._report import comparing
from ratchet._results.read import read_results
from ratchet._results.records import Results, Run

_RECORD = re.compile(r"\b([A-Z]{3,4}-)(?=\d)")


def copy_of(run: Run, number: int) -> Run:
    """With record ids of its own, so that copies do not compress to nothing."""
    output = json.loads(_RECORD.sub(rf"\g<1>{number}", json.dumps(run.output)))
    case = replace(run.case, id=f"{run.case.id}-{number}")
    return replace(run, case=case, transcript=Transcript.from_json(output))


def large_suite(folder: Path, cases: int) -> Results:
    copy_suite(folder)
    eval_retail = ["promptfoo", "eval", "--filter-providers", "retail", "-o", "small.json"]
    output_of(eval_retail, folder, {})
    small = read_results([folder / "small.json"]).runs
    return Results(
        {
            column: [
                copy_of(run, number)
                for number, run in zip(range(cases), cycle(sorted(runs, key=lambda r: r.case.id)))
            ]
            for column, runs in small.items()
        }
    )


def browse(path: Path) -> dict[str, float]:
    """Seconds of wall time for each thing that a reader does."""
    with sync_playwright() as playwright, browsers.launch(playwright) as browser:
        page = browser.new_page(offline=True)
        times = [time.perf_counter()]
        page.goto(path.as_uri())
        times.append(time.perf_counter())
        page.fill("input", "recall")
        page.wait_for_selector("tbody tr:visible >> nth=0 >> text=recall")
        times.append(time.perf_counter())
        page.click("button.failed:visible")
        page.wait_for_selector("dialog[open]")
        times.append(time.perf_counter())
    steps = ("open", "search", "open a transcript")
    return {step: times[n + 1] - times[n] for n, step in enumerate(steps)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=5_000)
    cases = parser.parse_args().cases
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "report.html")
        results = large_suite(path.parent, cases)
        comparison = compare(results)
        start = time.process_time()
        overwrite(path, comparing.html(comparison, results))
        cpu = time.process_time() - start
        failed = sum(version.totals.failed for version in comparison.versions)
        print(f"{cases:,} cases, {len(results.runs)} versions, {failed:,} failed runs")
        print(f"To write: {cpu:.1f} s of CPU, {path.stat().st_size / MEGABYTE:.1f} MB")
        for step, seconds in browse(path).items():
            print(f"To {step}: {seconds:.2f} s")


if __name__ == "__main__":
    main()
