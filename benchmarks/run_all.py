"""Runs every benchmark that the docs quote, one after another. `make bench` calls this."""

import argparse
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
SELF_CONTAINED = (
    *("startup", "overhead", "throughput", "gate_speed", "report", "parts", "logs"),
    *("improve", "false_gains", "churn", "evidence_size", "learning_seeds", "connect4_seeds"),
)


def run(name: str, *arguments: str) -> bool:
    print(f"\n## benchmarks/{name}.py {' '.join(arguments)}\n", flush=True)
    return subprocess.run([sys.executable, HERE / f"{name}.py", *arguments]).returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", help="A CSV of real agents' trials: system,task,trial,passed.")
    parser.add_argument("--changes", help="A CSV of real changes: system,case,passes,tries.")
    parser.add_argument("--model", help="A real model, such as ollama:chat:NAME.")
    options = parser.parse_args()
    jobs: list[tuple[str, ...]] = [(name,) for name in SELF_CONTAINED]
    jobs.append(("gate", "--trials", options.trials) if options.trials else ("gate",))
    jobs += [("gate_changes", options.changes)] if options.changes else []
    jobs += [("real_model", options.model), ("adaptation", options.model)] if options.model else []
    failed = [job[0] for job in jobs if not run(*job)]
    if not options.trials:
        print("\nSKIPPED: the gate on real agents' trials. Give TRIALS=FILE.")
    if not options.changes:
        print("\nSKIPPED: the gate on recorded changes. Give CHANGES=FILE.")
    if not options.model:
        print("\nSKIPPED: learning on a real model. Give MODEL=NAME.")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
