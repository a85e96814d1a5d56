"""Changes the store for good, and measures the fall and the recovery by `ratchet improve`.

python benchmarks/adaptation.py MODEL

MODEL is the agent and the reviser, and every run is paid for.
"""

import argparse
import json
import shutil
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import ROOT, copy_suite, output_of

CASES = 10


class Experiment:
    def __init__(self, folder: Path, model: str) -> None:
        self.folder = folder
        self.variables = {
            "RATCHET_MODEL": model,
            "RATCHET_REVISER": model,
            "RATCHET_CASES": str(CASES),
        }

    def passes(self, version: str, change: str = "") -> Counter[str]:
        """By scenario, on a seed that `improve` did not see."""
        only = ["--filter-providers", "retail", "--filter-prompts", rf"/{version}\.md"]
        variables = self.variables | {"RATCHET_STORE_CHANGE": change, "RATCHET_SEED": "1"}
        output_of(["promptfoo", "eval", *only, "-o", "out.json"], self.folder, variables)
        rows = json.loads((self.folder / "out.json").read_bytes())["results"]["results"]
        counts: Counter[str] = Counter()
        for row in rows:
            counts[row["metadata"]["scenario"]] += row["success"]
        return counts

    def row(self, start: str, before: Counter[str], change: str) -> str:
        fallen = self.passes(start, change)
        hit = [scenario for scenario in before if fallen[scenario] < before[scenario] / 2]
        others = [scenario for scenario in before if scenario not in hit]
        command = [
            "ratchet",
            "improve",
            "--from",
            f"retail/{start}",
            "--max-runs",
            "1500",
            "--json",
        ]
        variables = self.variables | {"RATCHET_STORE_CHANGE": change}
        report = json.loads(output_of(command, self.folder, variables))
        after = self.passes(Path(report["version"]).stem, change) if report["version"] else fallen

        def course(scenarios: list[str]) -> str:
            steps = (str(sum(counts[s] for s in scenarios)) for counts in (before, fallen, after))
            return f"{' → '.join(steps)} of {len(scenarios) * CASES}"

        runs, revising = report["runs"], report["revising"]
        return (
            f"| {change} | {course(hit)} | {course(others)} | {report['outcome']} "
            f"| {runs['calls']:,} | {revising['calls']} | {sum(revising['tokens'].values()):,} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--start", default="r2", help="The version that meets the change.")
    options = parser.parse_args()
    print(f"Model: {options.model}. Passes before, after the change and after improve.")
    print("| Change | Scenarios hit | The others | Gain | Runs | Reviser calls | Reviser tokens |")
    print("|---|---|---|---|---:|---:|---:|")
    with TemporaryDirectory() as scratch:
        experiment = Experiment(Path(scratch, "suite"), options.model)
        before = None
        for path in sorted(ROOT.glob("scenarios/retail_changes/*.yaml")):
            copy_suite(experiment.folder)
            before = before or experiment.passes(options.start)
            print(experiment.row(options.start, before, path.stem), flush=True)
            shutil.rmtree(experiment.folder)


if __name__ == "__main__":
    main()
