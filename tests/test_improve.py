"""`ratchet improve`, through the real command and the real promptfoo."""

import json
import signal
import subprocess
import time

import pytest

from ratchet._revise import history
from support import shop
from support.model_server import Raw, Say
from support.project import BIN
from support.reviser import append, given, propose

IMPROVE = ("improve", "-c", "promptfooconfig.yaml", "--reviser", "openai:gpt-6.1-sol")
AGENT = """
module.exports = class {
  id = () => "desk";
  async callApi(prompt, { vars }) {
    require("node:fs").appendFileSync("calls.log", ".");
    const careful = prompt.includes("Care.") && !(vars.hidden && prompt.includes("Narrow."));
    const cost = prompt.includes("Short.") ? 0.01 : 0.02;
    return { output: careful || vars.n % 2 ? `Right: ${prompt}` : "Wrong", cost };
  }
};
"""


@pytest.fixture
def own(project):
    project.write("agent.cjs", AGENT)
    project.write("desk.txt", "Answer {{n}}.\n")
    tests = [
        {
            "vars": {"n": n, "hidden": n > 11},
            "metadata": {"split": "holdout" if n > 11 else "train"},
            "assert": [{"type": "starts-with", "value": f"Right: Answer {n}."}],
        }
        for n in range(24)
    ]
    config = {"prompts": ["file://desk.txt"], "providers": ["file://agent.cjs"], "tests": tests}
    project.write("promptfooconfig.yaml", config)
    return project


def calls(project):
    log = project.path / "calls.log"
    return log.stat().st_size if log.exists() else 0


def test_the_bundled_agent_improves_on_the_stand_in(suite):
    suite.keep_only("recall", "delivery-exception", "earlier-partial-refund")
    done = suite.ratchet("improve", "--from", "retail/baseline", RATCHET_CASES="5")
    assert "Wrote agents/retail/instructions/r1.md" in done.stdout, done.stdout + done.stderr
    assert "95% interval" in done.stdout
    assert "not an LLM" in done.stdout
    assert "revision 1 kept" in done.stderr
    assert "already_on_record" in (suite.path / "agents/retail/instructions/r1.md").read_text()


def test_an_outage_and_a_kill_lose_no_paid_work(own, server):
    server.script(Say(append("Care.")), Raw(429, {}, {"retry-after": "86400"}))
    done = own.ratchet(*IMPROVE)
    assert done.returncode == 3
    assert "the same command resumes" in done.stderr
    assert "Traceback" not in done.stderr

    server.script(Say(append("Short.")), Raw(200, {}, delay=60))
    with subprocess.Popen(
        [BIN / "ratchet", *IMPROVE], cwd=own.path, env=own.environment()
    ) as running:
        while len(server.requests) < 4 and running.poll() is None:
            time.sleep(0.05)
        running.send_signal(signal.SIGKILL)
    paid = calls(own)

    server.script(Say(propose(status="unchanged")))
    report = own.report(*IMPROVE)
    assert (report["resumed_runs"], report["runs"]["calls"]) == (paid, calls(own))
    assert (len(server.requests), report["revising"]["calls"]) == (5, 3)
    assert (own.path / report["version"]).read_text() == "Answer {{n}}.\nCare.\nShort.\n"
    assert [a.status for a in history.read(own.path)] == ["kept", "kept", "unchanged", "revised"]
    assert given(server.requests[-1])["evidence"]["earlier"][0]["effect"]["cost"] == -0.5

    assert report["held_out"]["pass_rate"]["change"]["low"] > 0
    bill = report["runs"]["cost"] + report["revising"]["cost"]
    assert report["payback_tasks"] == pytest.approx(bill / 0.01, abs=1)
    assert own.ratchet("compare", report["results"]).returncode == 0


def test_an_unconfirmed_finalist_is_kept_apart(own, server):
    server.script(Say(append("Care. Narrow.")), Say(propose(status="unchanged")))
    done = own.ratchet(*IMPROVE)
    assert done.returncode == 0, done.stderr
    [finalist] = own.path.glob("results/finalists/*.txt")
    assert f"not confirmed. It is kept apart, in results/finalists/{finalist.name}" in done.stdout
    assert not list(own.path.glob("desk.r*"))
    assert history.read(own.path)[-1].status == "unconfirmed"
    assert '"hidden\\":true' not in json.dumps(server.requests).replace("\\\\", "")


def test_budgets_hold_and_a_larger_one_goes_on(own, server):
    server.script(
        lambda body: Say(
            propose(("}}.", "}}. Care.")) if given(body)["evidence"]["failed"] else "No."
        )
    )
    first = own.report(*IMPROVE, "--max-cost", "0.3")
    assert first["version"] is None
    assert first["runs"]["cost"] + first["revising"]["cost"] <= 0.3 + 4 * 0.02
    second = own.report(*IMPROVE, "--max-runs", "90")
    assert second["outcome"] == "confirmed"
    assert second["resumed_runs"] == first["runs"]["calls"] > 0
    assert calls(own) <= 90


def test_no_run_is_paid_for_where_nothing_could_revise_or_be_confirmed(own):
    done = own.ratchet("improve", "--no-examples")
    assert (done.returncode, "--reviser" in done.stderr) == (2, True)
    config = json.loads((own.path / "promptfooconfig.yaml").read_text())
    own.write("promptfooconfig.yaml", config | {"tests": config["tests"][:15]})
    done = own.ratchet("improve")
    assert (done.returncode, calls(own)) == (2, 0)
    assert "on 3 held-out cases. It takes at least 5" in done.stderr


def test_with_no_reviser_worked_examples_improve_a_project_made_by_init(project):
    agent = """
import re
def answer(message, instructions):
    known = re.search(rf'"{message.split()[0]} .*" -> (.*)', instructions)
    return known[1] if known else "other"
"""
    rows = [f"{topic} question {n},{topic}s" for topic in ("bill", "parcel") for n in range(20)]
    shop.set_up(project, agent, cases="\n".join(["message,equals", *rows]))
    done = project.ratchet("improve", "-c", "evals/promptfooconfig.yaml", "-j", "1")
    assert "Wrote shop/support.r1.md" in done.stdout, done.stdout + done.stderr
    assert "training cases into the prompt" in done.stdout
    assert '" -> parcels\n' in (project.path / "shop/support.r1.md").read_text()


def test_from_above_the_config_both_commands_keep_one_history(own, server):
    config = json.loads((own.path / "promptfooconfig.yaml").read_text())
    above = {"prompts": ["file://../desk.txt"], "providers": ["file://../agent.cjs"]}
    own.write("evals/config.yaml", config | above)
    own.evaluate("-c", "evals/config.yaml")
    server.script(Say(append("Care.")), Say(append("Care.")), Say(propose(status="unchanged")))
    own.report("revise", "out.json", *IMPROVE[-2:])
    report = own.report("improve", "-c", "evals/config.yaml", *IMPROVE[-2:], "--html", "page.html")
    assert (report["parent"], report["version"]) == ("desk.txt", "desk.r1.txt")
    assert (own.path / report["results"]).is_file()
    assert [entry["version"] for entry in given(server.requests[1])["evidence"]["earlier"]] == [
        "desk.r1"
    ]


def test_the_reviser_and_its_key_may_be_in_dotenv(own, server, monkeypatch):
    settings = server.environment | {"RATCHET_REVISER": IMPROVE[-1]}
    own.write(".env", "".join(f"{name}={value}\n" for name, value in settings.items()))
    for name in server.environment:
        monkeypatch.delenv(name)
    server.script(Say(propose(status="unchanged")))
    assert own.report("improve")["revising"]["calls"] == len(server.requests) > 0


def test_a_file_that_the_agent_reads_for_itself_is_improved_in_a_copy(project, server):
    cases = "message,expected\n" + "".join(f"Question {n},goodbye\n" for n in range(20))
    shop.set_up(project, "def answer(message): return open('shop/support.md').read()", cases=cases)
    shop.commit(project)
    server.script(Say(append("End with a goodbye.")), Say(propose(status="unchanged")))
    options = ("-c", "evals/promptfooconfig.yaml", "--part", "shop/support.md", "-j", "1")
    report = project.report("improve", *options, *IMPROVE[-2:])
    assert (project.path / report["version"]).read_text() == f"{shop.PROMPT}End with a goodbye.\n"
    assert (project.path / "shop/support.md").read_text() == shop.PROMPT
