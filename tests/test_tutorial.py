"""Runs docs/tutorial.md as it is written, on the real OpenAI Agents SDK."""

import os
import re

from support import shop
from support.helpdesk import desk, revising
from support.project import BIN, ROOT

BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
EDITS = [
    ("Starts a refund.", "Starts a refund. Use it when a customer wants money back."),
    ("a refund to Billing", "a refund or for money to Billing"),
]


def blocks(language):
    return [text for kind, text in BLOCKS if kind == language]


def test_the_app_is_gated_on_its_tool_calls_and_improved_in_two_places(project, server):
    project.write("helpdesk.py", *blocks("python"))
    project.write("cases.csv", *blocks("csv"))
    shop.commit(project)
    server.script(revising(desk, *EDITS))
    script = re.sub(r"(.*)  # exits 1", r"\1 && exit 9 || test $? = 1", "".join(blocks("sh")))
    script = re.sub(r"ratchet (gate|improve)", r"\g<0> -j 1", script)

    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    done = project.run(
        "bash", "-ec", script, PATH=path, OPENAI_AGENTS_DISABLE_TRACING="1", **shop.GIT
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(": reaches the model") == 5
    assert (
        'It must call find_parcel({"number":"11"}). It called: transfer_to_shipping.' in done.stdout
    )
    assert "Dollars per task" in done.stdout
    changed = re.findall(r"^[-+](?![-+]).*\n", shop.git(project, "diff") + "\n", re.MULTILINE)
    assert ["".join(changed)] == blocks("diff")
