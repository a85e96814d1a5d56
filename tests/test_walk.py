"""The docs' examples, and the wheel in a clean environment."""

import json
import os
import re

import pytest

import ratchet
from ratchet import learning
from ratchet import project as project_api
from support import pages, shop
from support.model_server import Say
from support.project import BIN, ROOT, Project
from support.reviser import append


def test_the_wheel_takes_an_outside_agent_to_a_gated_change(tmp_path, server, monkeypatch):
    def model(request):
        if isinstance(request["input"], str):
            return Say(shop.quoting(request["instructions"], request["input"]) or "I don't know.")
        return Say(append("A warranty lasts 24 months, that is two years."))

    server.script(model)
    for name in ("UV_PYTHON", "UV_SYSTEM_PYTHON"):  # They would send the install elsewhere.
        monkeypatch.delenv(name, raising=False)
    project = Project(tmp_path / "café shop")
    built = project.run(BIN / "uv", "build", "--out-dir", tmp_path / "dist", ROOT)
    assert built.returncode == 0, built.stderr
    (tools := tmp_path / "tools").mkdir()
    (tools / "uv").symlink_to(BIN / "uv")
    (tools / "python3").symlink_to((BIN / "python").resolve())
    others = (entry for entry in os.environ["PATH"].split(os.pathsep) if entry != str(BIN))
    pages.write_files("own-agent.md", project)
    shop.commit(project)

    steps = pages.run_commands(
        "own-agent.md",
        project,
        RATCHET=str(next((tmp_path / "dist").glob("*.whl"))),
        PATH=os.pathsep.join([str(tools), *others]),
        UV_CONSTRAINT=(ROOT / "requirements.lock").as_uri(),
        UV_PYTHON_PREFERENCE="system",
        PROMPTFOO_PYTHON_WORKERS="1",
        **shop.GIT,
    )

    _, check, compare, revise, blocked, passed = (o for c, o in steps if c.startswith("ratchet"))
    assert "0 problems and 0 warnings in 4 cases" in check
    assert "passes 75%" in compare
    assert "Wrote ../shop/support.r1.md" in revise
    assert "BLOCKED" in blocked
    assert "returns is broken" in blocked
    assert "PASS" in passed
    assert "two years" in shop.git(project, "show", "HEAD:shop/support.md")
    assert shop.git(project, "status", "--short") == ""

    installed = project.path / ".venv" / "bin"
    laid = json.loads(project.run(installed / "ratchet", "init", "suite", "--json").stdout)["files"]
    folders = ("agents", "assertions", "providers", "scenarios", "results/history")
    wanted = {
        str(path.relative_to(ROOT))
        for folder in folders
        for path in (ROOT / folder).rglob("*.*")
        if path.suffix != ".pyc"
    }
    assert set(laid) == wanted | {"promptfooconfig.yaml", "results/.gitignore"}
    suite = Project(project.path / "suite")
    assert all((suite.path / name).read_bytes() == (ROOT / name).read_bytes() for name in wanted)
    ran = suite.run(installed / "promptfoo", "eval", "--no-table", "--filter-providers", "refund")
    assert "0 errors" in ran.stdout, ran.stdout + ran.stderr


def test_the_examples_of_the_api_run(project, server):
    server.script(Say(calls=[("refund", {"order": "A1"})]), Say("Done."))
    pages.write_files("api.md", project)

    variables = {"PATH": f"{BIN}:{os.environ['PATH']}", "PROMPTFOO_PYTHON_WORKERS": "1"}
    steps = dict(pages.run_commands("api.md", project, **variables))

    assert "0 problems and 0 warnings" in steps["ratchet check"]
    [row] = json.loads((project.path / "results/latest.json").read_text())["results"]["results"]
    assert row["success"]
    assert row["namedScores"] == {"refund": 1, "tools": 1}
    assert [s["kind"] for s in row["response"]["output"]["steps"]] == [
        *("user", "model", "tool", "model")
    ]
    assert "Done. Usage(" in steps["python ask.py"]
    assert len(server.requests) == 3  # None of them by `check`.


@pytest.mark.parametrize("module", [ratchet, learning, project_api])
def test_every_public_name_is_on_the_page(module):
    table = (ROOT / "docs/api.md").read_text().split(f"| In `{module.__name__}` |")[1]
    cells = re.findall(r"^\| (.+?) \|", table.partition("\n\n")[0], re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(cells))) == set(module.__all__)
