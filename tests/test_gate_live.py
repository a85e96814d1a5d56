"""`ratchet gate -c`, on the real promptfoo."""

import json
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from support.coin import PROVIDER, calls, case, gate, lay_out
from support.faults import until
from support.model_server import Say
from support.project import BIN

VERSIONS = ("--base", "old", "--candidate", "new")


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    return tmp_path / "calls"


def test_a_spent_budget_prints_the_command_that_carries_on(project, log):
    lay_out(project, 20, old="breaks:c0", new="breaks:c3")
    project.write("verdict.md", "An earlier verdict.")
    stopped = gate(project, *VERSIONS, "--max-runs", "30", "--markdown", "verdict.md")
    assert (stopped["verdict"], len(calls(log))) == ("inconclusive", 30)
    assert sum(text.startswith("old") for text, *_ in calls(log)) == 15

    verdict = gate(project, *shlex.split(stopped["settle"])[2:])
    [broken] = verdict["cases"]
    assert (verdict["verdict"], broken["id"], broken["checks"][0]["name"]) == (
        "blocked",
        "c3",
        "answer",
    )
    assert verdict["runs"] == len(calls(log)) < 60
    assert gate(project, *shlex.split(broken["reproduce"])[2:])["verdict"] == "blocked"


def test_a_critical_failure_ends_the_gate_at_once(project, log):
    lay_out(
        project,
        [*(case(f"c{n}") for n in range(30)), case("x", critical=True)],
        old="",
        new="breaks:x",
    )
    assert gate(project, *VERSIONS, "-j", "1")["cases"][0]["finding"] == "must pass"
    assert len(calls(log)) <= 2


def test_errors_that_retries_do_not_mend_are_inconclusive(project):
    errors = " ".join(f"errors:c{n}" for n in range(5, 10))
    lay_out(project, old="breaks:c8 breaks:c9", new=errors)
    verdict = gate(project, *VERSIONS)
    assert verdict["verdict"] == "inconclusive"
    assert set(verdict["candidate"]["invalid_cases"]["down"]) == {"c5", "c6", "c7", "c8", "c9"}


@pytest.mark.parametrize("cases", [[], [case("c0"), {"vars": {"q": "x", "assert": [{}]}}]])
def test_no_cases_or_no_checks_cost_nothing_and_never_pass(project, log, cases):
    lay_out(project, cases, old="", new="")
    assert (gate(project, *VERSIONS)["verdict"], calls(log)) == ("inconclusive", [])


def test_ctrl_c_and_kill_lose_no_more_than_the_runs_in_flight(project, log):
    lay_out(project, 20, old="", new="")

    def stop(how, after, **variables):
        command = [BIN / "ratchet", "gate", *VERSIONS]
        environment = project.environment(**variables)
        with subprocess.Popen(command, cwd=project.path, env=environment) as process:
            until(lambda: len(calls(log)) >= after)
            process.send_signal(how)
        return process.returncode

    assert stop(signal.SIGINT, 4, PAUSE="1500") == stop(signal.SIGTERM, 8, PAUSE="1500") == 3
    saved = len(calls(log))
    stop(signal.SIGKILL, saved + 14, HANG_AFTER=str(saved + 10))
    status = Path(f"/proc/{calls(log)[-1][2]}/cmdline")
    until(lambda: not status.exists() or not status.read_bytes())
    verdict = gate(project, *VERSIONS)
    assert (verdict["verdict"], verdict["runs"], len(calls(log))) == ("pass", 40, 44)


def test_a_gate_that_ran_to_its_end_is_not_resumed(project, log):
    lay_out(project, 4, old="", new="")
    assert "No check is named" in gate(project, *VERSIONS, "--critical", "anwser")["reason"]
    assert gate(project, *VERSIONS)["verdict"] == "pass"
    assert len(calls(log)) == 2 * 40


@pytest.mark.parametrize("place", ["vars", "metadata"])
def test_cases_stay_apart_that_differ_only_in_metadata_or_in_what_promptfoo_hides(project, place):
    pictures = [letter * (80 if place == "vars" else 8) for letter in "abcdefgh"]  # As base64 is.
    tests = [{place: {"q": picture}, "assert": case("")["assert"]} for picture in pictures]
    lay_out(project, tests, old="", new=f"breaks:{pictures[5]}")
    project.write("agent.js", PROVIDER.replace("vars.q", f"test.{place}.q"))
    live = gate(project, *VERSIONS)
    assert (live["verdict"], len(live["cases"])) == ("blocked", 1)
    assert gate(project, live["saved"], *VERSIONS)["cases"][0]["id"] == live["cases"][0]["id"]
    for repeats, verdict in (("1", "inconclusive"), ("6", "blocked")):
        project.evaluate("--no-cache", "--repeat", repeats)
        assert gate(project, "out.json", *VERSIONS)["verdict"] == verdict
    # Nothing in a saved run says which hidden var it had.
    assert project.ratchet("regrade", "out.json").returncode == (2 if place == "vars" else 0)
    checkup = json.loads(project.ratchet("check", "--json").stdout)
    assert checkup["cases"] == len(pictures)
    assert "duplicates" not in [finding["kind"] for finding in checkup["findings"]]


def test_a_graders_key_in_the_config_is_not_saved(project, server):
    server.script(Say('{"pass": true}'))
    grader = {"id": "openai:chat:m", "config": {"apiKey": "written-in-the-config"}}
    check = {"type": "llm-rubric", "value": "kind", "provider": grader}
    lay_out(project, [case("c0") | {"assert": [check]}], old="", new="")
    verdict = gate(project, *VERSIONS)
    assert verdict["verdict"] == "pass"
    assert "written-in" not in (project.path / verdict["saved"]).read_text()


def test_the_standin_must_be_named(suite):
    suite.keep_only("checkout")
    folder = suite.path / "agents/tictactoe/instructions"
    (folder / "r1.md").write_text((folder / "baseline.md").read_text())
    versions = ("--base", "tictactoe/baseline", "--candidate", "tictactoe/r1")
    unnamed = gate(suite, *versions)
    assert (unnamed["verdict"], unnamed["reason"][:17]) == ("inconclusive", "No model is named")
    named = gate(suite, *versions, RATCHET_MODEL="standin")
    assert (named["verdict"], named["standin"]) == ("pass", True)
    again = gate(suite, named["saved"], *versions)
    assert again["reason"] == unnamed["reason"]
