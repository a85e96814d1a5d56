"""What it takes to try a candidate in code, beside one in a prompt file. No model is called.

python benchmarks/parts.py
"""

import json
import subprocess
import time
from contextlib import chdir
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from ratchet._improve.variants import variant
from ratchet._revise.finding import find_parts
from ratchet._runner.runner import open_runner
from ratchet._terminal import table

FILES = (100, 10_000)
CANDIDATES = 7
APP = 'TEXT = "Be kind."\ndef call_api(prompt, *_): return {"output": prompt + TEXT}\n'


def lay_out(folder: Path, files: int) -> None:
    for number in range(files):
        (path := folder / f"package{number // 20}" / f"module{number}.py").parent.mkdir(
            exist_ok=True
        )
        path.write_text(f"NUMBER = {number}\n" * 200)
    tests = [{"vars": {"n": 1}, "assert": [{"type": "contains", "value": "More."}]}]
    config = {"prompts": ["file://prompt.md"], "providers": ["file://app.py"], "tests": tests}
    (folder / "promptfooconfig.json").write_text(json.dumps(config))
    (folder / "prompt.md").write_text("Be brief.")
    (folder / "app.py").write_text(APP)
    subprocess.run("git init -q && git add -A", shell=True, cwd=folder, check=True)


def seconds(config: Path, named: list[str]) -> list[float]:
    """For each candidate, from its text to the end of its first run."""
    times = []
    with open_runner(config) as runner:
        [column], [case] = runner.columns, runner.suite.tests
        revisable = find_parts(column, config, named, [case])
        runner.run([(column, case)])
        for number in range(CANDIDATES):
            start, text = time.perf_counter(), f"{revisable.parent.text} More. {number}"
            [run] = runner.run([(variant(runner, column, revisable, text, f"+{number}"), case)])
            times.append(time.perf_counter() - start)
            assert run.status == "passed"
    return times


def row(files: int) -> list[str]:
    with TemporaryDirectory() as scratch, chdir(scratch):
        lay_out(folder := Path.cwd(), files)
        config = folder / "promptfooconfig.json"
        start = time.perf_counter()
        with open_runner(config) as runner:
            runner.run([(runner.columns[0], case) for case in runner.suite.tests])
            launch = time.perf_counter() - start
        in_file, in_code = seconds(config, []), seconds(config, ["app.py:TEXT"])
    figures = median(in_file), in_code[0], median(in_code), launch
    return [f"{files:,}", *(f"{each:.2f}" for each in figures), f"{median(in_code) / launch:.2f}"]


if __name__ == "__main__":
    headings = ("Files", "Prompt file", "Code, first", "Code, median", "One launch", "Ratio")
    print(table(headings, list(map(row, FILES))))
