"""What the suite adds to promptfoo's own cost, in CPU time. Agents run on the stand-in.

suite     the bundled config, untraced
floor     the same cases and columns; a Python provider returns the same outputs at once,
          and there are no assertions
by-row    the suite with its graders as ordinary Python assertions, one to a row
by-check  the same with one to a check, which is slow, so only at the smallest size
"""

import argparse
import json
import os
import shutil
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from measure import ROOT, copy_suite, measure

REPLAY = """
import json, pathlib
SAVED = json.loads(pathlib.Path(__file__).with_suffix(".json").read_bytes())
def call_api(prompt, options, context):
    return SAVED[f"{context['prompt']['label']} {context['vars']['case']}"]
"""

ORDINARY = """
import pkgutil
from ratchet._promptfoo.grading import grade
def get_assert(output, context):
    config, given = context["config"], context["test"]["metadata"]["input"]
    grader = pkgutil.resolve_name(config["grader"])
    result = grade(grader, config | {"output": output, "input": given})
    return result["componentResults"][config["check"]] if "check" in config else result
"""

SIZED = """
import collections, pathlib, suite
def tests(config):
    agents = pathlib.Path(__file__).parents[1] / "agents"
    versions = collections.Counter(p.parts[-3] for p in agents.glob("*/instructions/*.md"))
    chosen, rows, cases = [], 0, suite.tests()
    for test in sorted(cases, key=lambda test: test["vars"]["case"][::-1]):
        if rows + versions[test["metadata"]["agent"]] <= config["rows"]:
            rows += versions[test["metadata"]["agent"]]
            grader = test["assert"][-1]
            if config["design"] != "suite":
                grader.update(type="python", value="file://assertions/ordinary.py")
            if config["design"] == "by-check":
                checks = range(config["checks"][test["vars"]["case"]])
                test["assert"][-1:] = [
                    grader | {"config": grader["config"] | {"check": check}} for check in checks
                ]
            chosen.append(test)
    return chosen
"""


def write_config(folder: Path, name: str, rows: int, checks: dict[str, int]) -> None:
    config = yaml.safe_load((ROOT / "promptfooconfig.yaml").read_bytes())
    options = {"rows": rows, "design": name, "checks": checks}
    config["tests"] = {"path": "file://scenarios/sized.py:tests", "config": options}
    (folder / f"{name}.json").write_text(json.dumps(config))


def write_floor(folder: Path, saved: dict[str, Any]) -> None:
    """No generator, hook, agent or grader: only promptfoo, and a trivial provider per agent."""
    rows = saved["results"]["results"]
    replies = {f"{r['prompt']['label']} {r['vars']['case']}": r["response"] for r in rows}
    (folder / "replay.json").write_text(json.dumps(replies))
    (folder / "replay.py").write_text(REPLAY)
    cases = {r["vars"]["case"]: r["testCase"] for r in rows}.values()
    config = yaml.safe_load((ROOT / "promptfooconfig.yaml").read_bytes())
    del config["extensions"]
    config["prompts"] = [
        {"raw": p["raw"], "label": p["label"]} for p in saved["results"]["prompts"]
    ]
    for provider in config["providers"]:
        agent = provider["config"]["agent"]
        provider.update(id="file://replay.py", label=agent, prompts=[f"{agent}/*"])
    config["tests"] = [
        {key: case[key] for key in ("vars", "metadata", "prompts")} for case in cases
    ]
    (folder / "floor.json").write_text(json.dumps(config))


def compare(folder: Path, rows: int, repeats: int, designs: list[str]) -> tuple[int, float]:
    """Prints a line of the table, and returns the rows that ran and the floor."""
    versions = len(list(ROOT.glob("agents/retail/instructions/*.md")))
    scenarios = len(list(ROOT.glob("scenarios/retail/*/*.yaml")))
    variables = {"RATCHET_CASES": str(-(-rows // (versions * scenarios)))}

    def cpu(name: str) -> float:
        shutil.rmtree(folder / ".promptfoo", ignore_errors=True)
        command = ["eval", "-c", f"{name}.json", "--no-table", "-o", f"{name}.out.json"]
        return measure(["promptfoo", *command], folder, variables).cpu

    def saved(name: str) -> Any:
        return json.loads((folder / f"{name}.out.json").read_bytes())

    write_config(folder, "suite", rows, {})
    cpu("suite")  # Gives the outputs to replay, and leaves Python's bytecode in place for all.
    graded = saved("suite")
    write_floor(folder, graded)
    checks = {
        row["vars"]["case"]: len(row["namedScores"].keys() - {"finished"})
        for row in graded["results"]["results"]
    }
    times: dict[str, list[float]] = {"suite": [], "floor": []}
    for name in islice(cycle(times), 2 * repeats):
        times[name].append(cpu(name))
    suite, floor = median(times["suite"]), median(times["floor"])
    slower = {"by-check": "not run"}
    for design in designs:
        write_config(folder, design, rows, checks)
        slower[design] = f"{cpu(design) / suite:.1f}"
        if (
            saved(design)["results"]["stats"]["successes"]
            != graded["results"]["stats"]["successes"]
        ):
            sys.exit(f"The {design} assertions gave other grades than the suite's.")
    ran = saved("floor")["results"]["stats"]["successes"]
    figures = (f"{ran:,}", f"{floor:.1f} s", f"{suite:.1f} s", f"{suite / floor:.2f}")
    print("|", " | ".join([*figures, slower["by-row"], slower["by-check"]]), "|", flush=True)
    return ran, floor


def retail_run() -> float:
    """CPU seconds for one retail run, with drawing its case, setting up its store and grading."""
    sys.path[:0] = [str(ROOT / part) for part in ("agents", "assertions", "scenarios")]
    import retail_cases
    import retail_checks
    from ratchet import Provider
    from ratchet._promptfoo.grading import grade
    from retail import agent, standin

    os.environ["RATCHET_MODEL"] = "standin"
    provider = Provider(agent.run, standin.player)
    prompt = {"raw": (ROOT / "agents/retail/instructions/baseline.md").read_text(encoding="utf-8")}
    start = time.process_time()
    tests = list(retail_cases.load(20))
    for test in tests:
        output = provider("", {}, {"prompt": prompt, "test": test})["output"]
        given = {"output": output, "input": test["metadata"]["input"]}
        grade(retail_checks.grade, test["assert"][-1]["config"] | given)
    return (time.process_time() - start) / len(tests)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[200, 2000])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print("| Rows | Floor | Suite | Suite / floor | By row / suite | By check / suite |")
    print("|---:|---:|---:|---:|---:|---:|")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        copy_suite(folder)
        (folder / "scenarios" / "sized.py").write_text(SIZED)
        (folder / "assertions" / "ordinary.py").write_text(ORDINARY)
        smallest, *larger = sorted(options.rows)
        floors = [compare(folder, rows, options.repeats, ["by-row"]) for rows in larger[::-1]]
        # A short eval is the noisier, so it is repeated more.
        floors.append(compare(folder, smallest, 3 * options.repeats, ["by-row", "by-check"]))
    (few, low), (many, high) = floors[-1], floors[0]
    if many > few:
        row, run = (high - low) / (many - few), retail_run()
        print(
            f"\nA retail run: {run * 1000:.1f} ms. A further row of the floor: {row * 1000:.1f} ms."
        )


if __name__ == "__main__":
    main()
