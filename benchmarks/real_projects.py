"""`improve` on a prompt that lives in Python, and `judges`, with a real model on a labelled task.

python benchmarks/real_projects.py code|judge MODEL TASK --keep FOLDER

MODEL is a name on the Chat Completions server at OPENAI_BASE_URL. A hosted one is paid for.
"""

import argparse
import json
import os
import shutil
import subprocess
from pathlib import Path

from labelled import agent
from labelled.task import Task, is_right
from measure import output_of

APP = '''\
from agent import {function}

PROMPT = """
{prompt}
"""


def answer(message):
    return {function}(message, PROMPT)
'''
RUBRIC = "{prompt}\n\nThe message is: {{{{message}}}}\nThe output is the right name for it."


def improve_in_code(task: Task, folder: Path) -> str:
    """With worked examples alone."""
    if not folder.exists():
        folder.mkdir()
        shutil.copy(agent.__file__, folder / "agent.py")
        source = APP.format(function=task.function, prompt=task.prompt.strip())
        (folder / "app.py").write_text(source)
        rows = ({**row, "id": f"{row['id']}-0"} for row in task.rows("cases"))
        (folder / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
        (folder / ".gitignore").write_text(".promptfoo/\n__pycache__/\n")
        subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
        output_of(
            ["ratchet", "init", "--agent", "app:answer", "--cases", "cases.jsonl"], folder, {}
        )
    return output_of(["ratchet", "improve", "-j", "1"], folder, {}).decode()


def judge(task: Task, model: str, folder: Path, count: int = 30) -> str:
    """The model grades its own replies, which the task's labels say are right or wrong."""
    folder.mkdir(exist_ok=True)
    rows = task.rows("test")[:: len(task.rows("test")) // count][:count]
    replies = zip(task.replies(task.prompt, rows), rows, strict=True)
    labels = [{"id": r["id"], "reply": reply, "label": is_right(reply, r)} for reply, r in replies]
    check = {"type": "llm-rubric", "value": RUBRIC.format(prompt=task.prompt.strip())}
    grader = {"id": f"openai:chat:{model}", "config": {"temperature": 0.6, "max_tokens": 200}}
    config = {
        "prompts": ["{{message}}"],
        "providers": ["echo"],
        "defaultTest": {"assert": [check], "options": {"provider": grader}},
        "tests": [{"vars": {"message": r["message"]}, "metadata": {"id": r["id"]}} for r in rows],
    }
    (folder / "promptfooconfig.json").write_text(json.dumps(config))
    (folder / "labels.json").write_text(json.dumps(labels))
    return output_of(
        ["ratchet", "judges", "--labels", "labels.json", "-j", "2"], folder, {}
    ).decode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("code", "judge"))
    parser.add_argument("model")
    parser.add_argument("task", type=Path)
    parser.add_argument("--keep", type=Path, required=True, help="For replies and projects.")
    options = parser.parse_args()
    (replies := options.keep.resolve() / "replies").mkdir(parents=True, exist_ok=True)
    os.environ.update(TASK_MODEL=options.model, TASK_REPLIES=str(replies))
    task, name = Task(options.task), options.task.name
    if options.what == "code":
        print(improve_in_code(task, options.keep / f"{name}-in-code"))
    else:
        print(judge(task, options.model, options.keep / f"{name}-judged"))


if __name__ == "__main__":
    main()
