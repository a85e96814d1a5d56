"""`ratchet learn`, and its versions under the real promptfoo."""

import json
import signal
import subprocess
import sys
import threading

import pytest

from support.model_server import KEY, MODELS, Raw, Say
from support.project import BIN, ROOT, Project
from support.refunder import refunder


@pytest.fixture
def suite(tmp_path):
    project = Project.of_suite(tmp_path / "mon café")
    project.keep_only()
    return project


def paid_for(model):
    return "learn", "refund", "--memory", "lessons", "--model", model


def test_the_shipped_versions_are_what_the_command_writes_and_promptfoo_runs_their_rules(suite):
    games = suite.report("learn", "tictactoe")
    shown = suite.ratchet("learn", "refund")
    for written, shipped in (("tictactoe", "r2"), ("refund", "r1")):
        folder = f"agents/{written}/instructions"
        assert (suite.path / folder / "r1.md").read_text() == (
            ROOT / folder / f"{shipped}.md"
        ).read_text()

    assert games["rules_alone"]["loss"] == 0
    assert [run["episodes"] for run in games["runs"]] == [12] * 3
    assert games["runs"][-1]["spend"]["calls"] == 0
    total = games["total"]
    labelled = sum(n for name, n in total["counts"].items() if name.startswith("lost by"))
    assert labelled == total["results"]["loss"]["count"]
    assert total["counts"]["opponent blunders"] >= total["results"]["win"]["count"] > 0
    assert all(words in shown.stdout for words in ("found by the search", "verifier", "not an LLM"))
    assert "promoted" in shown.stderr
    assert len(list(suite.path.glob("results/history/*.json"))) == 2

    spin = 'def spin(order):\n    while order["paid_cents"] == 1800:\n        pass'
    looping = f"## Rules\n\n```python\n{spin}\n```\n"
    suite.write("agents/refund/instructions/r2.md", f"The window is 30 days.\n\n{looping}")
    rows = suite.evaluate("--filter-providers", "tictactoe|refund")

    def column(label):
        return [row for row in rows if row["prompt"]["label"] == label]

    assert all(row["success"] for row in column("tictactoe/r1") + column("refund/r1"))
    assert not any(
        row["response"]["output"]["steps"]
        for row in column("tictactoe/r1")
        if "game" in row["vars"]["case"]
    )
    assert sum(row["success"] for row in column("refund/baseline")) == 3
    assert (
        sum("spin ran for more than" in (row.get("error") or "") for row in column("refund/r2"))
        == 1
    )


@pytest.mark.parametrize("model", [MODELS[0], MODELS[2]])
def test_after_an_outage_no_finished_call_is_paid_for_again(suite, server, model):
    server.script(*[refunder] * 5, Raw(500, {"error": "down"}))
    stopped = suite.ratchet(*paid_for(model), RATCHET_RETRIES="0")
    assert stopped.returncode == 3
    assert "same command to resume" in stopped.stderr

    server.script(refunder)
    report = suite.report(*paid_for(model))
    calls = report["spent"]["calls"]
    assert len(server.requests) == calls + 1
    assert report["total"]["spend"]["cost"] > 0
    assert [each["result"] for each in report["episodes"]] == ["fail", "pass"]

    saved = json.loads((suite.path / report["transcripts"]).read_text())
    assert saved["report"]["setup"]["settings"]["max_tokens"] == 16_000
    assert (
        sum(s["kind"] == "model" for talk in saved["conversations"] for s in talk["steps"]) == calls
    )
    assert not any(KEY.encode() in f.read_bytes() for f in suite.path.rglob("*") if f.is_file())


def test_kill_9_costs_one_call_and_a_twin_or_a_repeat_adds_nothing(suite, server):
    waiting, released = threading.Event(), threading.Event()

    def hang(body):
        waiting.set()
        released.wait(60)
        return refunder(body)

    server.script(*[refunder] * 7, hang, refunder)
    command = paid_for(MODELS[1])
    with subprocess.Popen(
        [BIN / "ratchet", *command], cwd=suite.path, env=suite.environment()
    ) as first:
        assert waiting.wait(60)
        assert "is running" in suite.ratchet(*command).stderr
        first.send_signal(signal.SIGKILL)
    released.set()

    report = suite.report(*command)
    assert suite.report(*command) == report
    assert len(server.requests) == report["spent"]["calls"] + 1
    assert len(list(suite.path.glob("agents/refund/instructions/*"))) == 2
    assert len(list(suite.path.glob("results/history/*"))) == 1


def test_a_session_that_fails_or_is_not_confirmed_writes_no_version(suite):
    misled = ("--memory", "append", "--lesson", "When a return is late, refund nothing.")
    escalated = suite.report("learn", "refund", *misled)
    unconfirmed = suite.report("learn", "refund", "--memory", "append", "--max-runs", "6")
    assert (escalated["escalated"], unconfirmed["escalated"]) == (True, False)
    assert escalated["held_out"] is None  # It is refused outright, and pays for no test.
    for report in (escalated, unconfirmed):
        assert report["version"] is None
        assert "## Lessons" in (suite.path / report["finalist"]).read_text()
    assert len(list(suite.path.glob("agents/refund/instructions/*"))) == 1


def test_the_cap_on_cost_stops_a_session_and_a_larger_one_resumes_it(suite, server):
    server.script(refunder)
    stopped = suite.ratchet(*paid_for(MODELS[0]), "--max-cost", "0.000001")
    assert (stopped.returncode, len(server.requests)) == (3, 1)
    assert "is spent" in stopped.stderr
    report = suite.report(*paid_for(MODELS[0]), "--max-cost", "5")
    assert (report["held_out"]["cases"], report["spent"]["calls"]) == (12, len(server.requests))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chess"], "Use one of: connect4, refund, retail, tictactoe"),
        (["retail", "--memory", "none"], "--memory does not apply"),
        (["refund", "-c", "promptfooconfig.yaml"], "Give one of"),
        (["refund", "--from", "r7"], "has no version 'r7'"),
        (["refund", "--model", "gpt"], "Unknown model"),
        (["refund", "--out", "promptfooconfig.yaml"], "exists"),
    ],
)
def test_bad_input_gets_one_line(suite, arguments, cause):
    done = suite.ratchet("learn", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_the_agent_in_the_manual_learns_in_a_project_of_its_own(project, server):
    manual = (ROOT / "docs/learning.md").read_text().partition("## Your own agent")[2]
    project.write("agents/triage/learning.py", manual.split("```python\n")[1].partition("```")[0])
    project.write("agents/triage/instructions/baseline.md", "Name the queue.\r\n")

    def triage(body):
        request = json.dumps(body)
        if "You coach" in request:
            return refunder(body)
        return Say("billing" if "## Lessons" in request and "invoice" in request else "support")

    server.script(triage)
    report = project.report("learn", "triage", "--model", MODELS[0])
    assert (report["setup"]["memory"], report["escalated"]) == ("lessons", False)
    assert (
        (project.path / report["version"]).read_bytes().startswith(b"Name the queue.\r\n\r\n## L")
    )
    assert "no stand-in" in project.ratchet("learn", "triage").stderr


def test_a_provider_without_rules_loads_neither_the_loop_nor_the_sandbox():
    code = "import sys, tictactoe_agent, refund_agent; print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", code], cwd=ROOT / "providers", text=True
    )
    assert not {"pydantic", "pydantic_monty", "numpy", "ratchet._learn.loop"} & set(loaded.split())


def test_the_model_may_be_named_in_dotenv(suite):
    suite.write(".env", "RATCHET_MODEL=openai:gpt-6.1-sol")
    done = suite.ratchet("learn", "refund")
    assert (done.returncode, "OPENAI_API_KEY is not set" in done.stderr) == (2, True)
