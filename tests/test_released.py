"""What the first release stored opens, whole."""

import json
import shutil
import zlib

import pytest

from ratchet._files import digest
from ratchet._revise import history
from support.coin import calls, gate
from support.model_server import MODELS, Say
from support.project import RELEASED, Project
from support.refunder import refunder
from support.reviser import propose


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    return tmp_path / "calls"


def released(name, project):
    shutil.copytree(RELEASED / name, project.path, dirs_exist_ok=True)
    return project


def test_an_eval_and_a_finished_gate(project):
    released("gate", project)
    [finished] = project.path.glob("results/runs/*.json")
    verdict = gate(project, finished, "--base", "old", "--candidate", "fine")
    assert (verdict["verdict"], verdict["runs"]) == ("pass", 10)
    [group] = project.report("compare", "results/eval.json")["groups"]
    assert [version["totals"]["passed"] for version in group["versions"]] == [2, 2, 2]
    assert project.report("regrade", "results/eval.json")["regraded"] == 6


def test_a_stopped_gate_goes_on_with_all_its_runs(project, log):
    released("gate", project)
    versions = ("--base", "old", "--candidate", "new")
    assert (gate(project, *versions, "--max-runs", "20")["runs"], len(calls(log))) == (20, 8)
    assert not list(project.path.glob("results/runs/*.jsonl"))
    verdict = gate(project, *versions)
    assert (verdict["cases"][0]["id"], verdict["runs"]) == ("c3", len(calls(log)) + 12)


def test_a_stopped_loop_keeps_its_runs_its_reply_and_its_history(project, server, log):
    [journal] = released("improve", project).path.glob("results/runs/*.jsonl")
    # The mock's address is one of the journal's sources, and is another one today.
    first, rest = journal.read_text().split("\n", 1)
    header = {"format": 1, "sources": json.loads(first)["sources"]}
    for name in (name for name in server.environment if name.endswith("BASE_URL")):
        header["sources"][f"${name}"] = digest(server.environment[name])[:20]
    header["crc"] = zlib.crc32(json.dumps(header).encode())
    journal.write_text(f"{json.dumps(header)}\n{rest}")
    server.script(Say(propose(status="unchanged")))

    report = project.report("improve", "--reviser", MODELS[0])

    assert (project.path / report["version"]).read_text() == "baseline Take care. {{q}}"
    assert report["resumed_runs"] == report["runs"]["calls"] - len(calls(log)) >= 18
    assert len(server.requests) == report["revising"]["calls"] - 1
    assert (history.read(project.path)[0].format, history.read(project.path)[0].status) == (
        1,
        "kept",
    )


def test_a_learning_session_is_not_paid_for_again(suite, server):
    suite.keep_only()
    released("learn", suite)
    server.script(refunder)
    for _ in range(2):
        report = suite.report("learn", "refund", "--memory", "lessons", "--model", "ollama:m")
        assert report["version"] == "agents/refund/instructions/r1.md"
    learning = report["total"]["spend"]["calls"] * report["total"]["episodes"]
    assert len(server.requests) == report["spent"]["calls"] - learning
    assert all("ORD-52" in str(request) for request in server.requests)  # The held-out orders.
    assert not list(suite.path.glob("results/learn/*/calls"))


def test_projects_that_init_made(project, tmp_path, server):
    rows = released("init", project).evaluate("-c", "evals/promptfooconfig.yaml", "-j", "1")
    assert [row["success"] for row in rows] == [True, True]
    server.script(Say("Hello."))
    graded = released("init-grader", Project(tmp_path / "graded"))
    assert [row["success"] for row in graded.evaluate("-j", "1", RATCHET_MODEL=MODELS[0])] == [True]
