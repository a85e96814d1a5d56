"""`ratchet init` and `ratchet improve` on a labelled task, as a user would type them."""

import json
import shutil
from pathlib import Path

from labelled import agent
from labelled.task import Row, Task
from measure import output_of


def set_up(task: Task, rows: list[Row], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(agent.__file__, folder / "agent.py")
    (folder / "prompt.md").write_text(task.prompt)
    (folder / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    files = ["--instructions", "prompt.md", "--cases", "cases.jsonl"]
    output_of(["ratchet", "init", "evals", "--agent", f"agent:{task.function}", *files], folder, {})


def optimise(
    task: Task, seed: int, budget: int | None, reviser: str, folder: Path
) -> tuple[str, int, int]:
    """The prompt that it leaves in use, its runs and its calls to the reviser.

    The seed renames the cases, which changes the order in which the loop meets them.
    """
    saved = folder / "report.json"
    if not (folder / "evals").exists():
        set_up(task, [{**row, "id": f"{row['id']}-{seed}"} for row in task.rows("cases")], folder)
    if not saved.exists():
        limit = ["--max-runs", str(budget)] if budget else []
        command = ["ratchet", "improve", "--reviser", reviser, *limit, "--json"]
        saved.write_bytes(output_of(command, folder / "evals", {}))
    report = json.loads(saved.read_bytes())
    prompt = folder / "evals" / (report["version"] or report["parent"])
    return prompt.read_text(), report["runs"]["calls"], report["revising"]["calls"]
