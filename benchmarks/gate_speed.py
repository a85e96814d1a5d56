"""What the gate costs besides the model: a further round, and reading large saved results.

python benchmarks/gate_speed.py
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from random import Random

from measure import BIN, measure

CASES = 10
ROUNDS = 20
PLAY = """
import sys, pathlib
from ratchet._runner.runner import open_runner
from ratchet._runner.store import Job
with open_runner(pathlib.Path("promptfooconfig.yaml"), Job("benchmark", fresh=True)) as runner:
    for _ in range(int(sys.argv[1])):
        runner.run([(column, case) for column in runner.columns for case in runner.cases(column)])
"""


def round_cost(folder: Path) -> None:
    tests = [
        {"vars": {"q": f"case {n}"}, "assert": [{"type": "contains", "value": "case"}]}
        for n in range(CASES)
    ]
    prompts = [{"raw": f"{label} {{{{q}}}}", "label": label} for label in ("old", "new")]
    config = {"prompts": prompts, "providers": ["echo"], "tests": tests}
    (folder / "promptfooconfig.yaml").write_text(json.dumps(config))
    command = [str(BIN / "promptfoo"), "eval", "--no-cache", "--no-table", "-o", "small.json"]
    launch = min(measure(command, folder, {}).cpu for _ in range(3))
    one, many = (
        min(measure([sys.executable, "-c", PLAY, str(n)], folder, {}).cpu for _ in range(3))
        for n in (1, 1 + ROUNDS)
    )
    further = (many - one) / ROUNDS
    print(f"A round of {2 * CASES} runs: {launch:.2f} s of CPU as a launch of promptfoo,")
    print(f"{further:.3f} s as a further round: {further / launch:.1%}.\n")


def enlarge(folder: Path, rows: int) -> None:
    """Copies of a real row: two versions, each case once, and one run in ten failing."""
    saved = json.loads((folder / "small.json").read_bytes())
    model, chance = saved["results"]["results"][0], Random(0)
    tests = [model["testCase"] | {"vars": {"q": f"case {n}"}} for n in range(rows // 2)]
    saved["config"]["tests"] = tests
    saved["results"]["results"] = [
        model
        | {"id": str(n), "promptIdx": n % 2, "testIdx": n // 2, "testCase": tests[n // 2]}
        | {"success": chance.random() < 0.9}
        for n in range(rows)
    ]
    with (folder / "large.json").open("w") as file:
        json.dump(saved, file, indent=2)  # As promptfoo writes it.


def usage(command: Sequence[str | Path], folder: Path) -> tuple[float, float]:
    """Seconds of CPU, and the most megabytes held."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        if not (process.stdout and process.stdout.read()):
            sys.exit(f"{command} printed nothing.")
        used = os.wait4(process.pid, 0)[2]
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def reading(folder: Path) -> None:
    print(
        "| Rows | `json.load` | `compare`: CPU, memory | `gate`: CPU, memory |\n|---|---|---|---|"
    )
    for rows in (10_000, 30_000, 100_000):
        enlarge(folder, rows)
        load = "import json; print(len(json.load(open('large.json'))))"
        cpu, memory = usage([sys.executable, "-c", load], folder)
        ours = [
            usage([BIN / "ratchet", *arguments.split(), "large.json"], folder)
            for arguments in ("compare", "gate --base old --candidate new")
        ]
        ratios = " | ".join(f"{c / cpu:.2f}x ({c:.1f} s), {m / memory:.2f}x" for c, m in ours)
        print(f"| {rows:,} | {cpu:.1f} s, {memory:,.0f} MB | {ratios} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        round_cost(Path(scratch))
        reading(Path(scratch))
