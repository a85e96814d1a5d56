"""The real command on a real model: it should pass an improvement, and block and blame a slip.

python benchmarks/gate_local.py MODEL TASK BETTER.md --keep FOLDER

The arguments are those of `real_tasks.py`, and BETTER.md is a better prompt for the task, such as
the one that it leaves in FOLDER. The gate runs the task's held-out cases.
"""

import argparse
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from labelled import ours
from labelled.task import Task, is_right
from measure import BIN

GIT = ("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com")


def with_a_slip(task: Task, prompt: str) -> str:
    """Two lines of no consequence, and another name for the answer that passes most."""
    rows = [row for row in task.rows("cases") if row["split"] == "holdout"]
    replies = zip(task.replies(prompt, rows), rows, strict=True)
    [(answer, _)] = Counter(reply for reply, row in replies if is_right(reply, row)).most_common(1)
    renamed = prompt.replace(f"- {answer}", f"- {answer}_desk", 1)
    return f"Be accurate.\n{renamed.rstrip()}\n\nDo not explain your choice.\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("task", type=Path)
    parser.add_argument("better", type=Path)
    parser.add_argument("--keep", type=Path, required=True, help="For replies and the last page.")
    options = parser.parse_args()
    (replies := options.keep.resolve() / "replies").mkdir(parents=True, exist_ok=True)
    os.environ.update(TASK_MODEL=options.model, TASK_REPLIES=str(replies))
    page = replies.with_name("gate.html")
    task, better = Task(options.task), options.better.read_text()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ours.set_up(task, [row for row in task.rows("cases") if row["split"] == "holdout"], folder)
        for prompt in (better, with_a_slip(task, better)):
            for command in (("init", "-q"), ("add", "-A"), ("commit", "--allow-empty", "-qm", "-")):
                subprocess.run([*GIT, *command], cwd=folder, check=True)
            (folder / "prompt.md").write_text(prompt)
            gate = [str(BIN / "ratchet"), "gate", "--base-ref", "HEAD", "--html", str(page)]
            subprocess.run(gate, cwd=folder / "evals", check=False)


if __name__ == "__main__":
    main()
