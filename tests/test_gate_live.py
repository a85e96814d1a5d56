"""`ratchet gate -c`, on the real promptfoo."""

import json
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

from ratchet._gate.checkout import Repository
from support.coin import PROVIDER, calls, case, lay_out
from support.model_server import Say
from support.project import BIN, Project

VERSIONS = ("--base", "old", "--candidate", "new")


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    return tmp_path / "calls"


def gate(project, *arguments, **variables):
    done = project.ratchet("gate", *arguments, "--json", **variables)
    assert done.stdout, done.stderr
    verdict = json.loads(done.stdout)
    assert done.returncode == {"pass": 0, "blocked": 1, "inconclusive": 3}[verdict["verdict"]]
    return verdict


def commit(project):
    for command in ("init -q", "add -A", "-c user.name=t -c user.email=t@example.com commit -qm x"):
        assert project.run("git", *command.split()).returncode == 0


def until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("It never happened.")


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

    assert stop(signal.SIGINT, 4, PAUSE="1500") == 3
    saved = len(calls(log))
    stop(signal.SIGKILL, saved + 14, HANG_AFTER=str(saved + 10))
    status = Path(f"/proc/{calls(log)[-1][2]}/cmdline")
    until(lambda: not status.exists() or not status.read_bytes())
    verdict = gate(project, *VERSIONS)
    assert (verdict["verdict"], verdict["runs"], len(calls(log))) == ("pass", 40, 44)


def test_a_ref_with_an_edited_prompt_and_a_weaker_suite(project, log):
    nameless = {"vars": {"q": "x"}, "assert": case("")["assert"]}
    lay_out(project, [case("c0"), case("c1"), case("c2"), nameless], support="")
    commit(project)
    project.write("README.md", "Hello")
    assert (gate(project, "--base-ref", "HEAD")["verdict"], calls(log)) == ("pass", [])

    loose = nameless | {"assert": [{"type": "contains", "value": "r"}]}
    lay_out(project, [case("c0"), case("c1"), loose], support="breaks:c1")
    status = project.run("git", "status", "--porcelain").stdout
    verdict = gate(project, "--base-ref", "HEAD")
    assert (verdict["verdict"], verdict["cases"][0]["id"]) == ("blocked", "c1")
    assert verdict["notes"][0] == "Cases removed (1): c2"
    assert "loosened them (1): x" in verdict["notes"][1]
    assert project.run("git", "status", "--porcelain").stdout == status


def test_a_ref_runs_its_own_code_and_only_the_version_in_use(project, log):
    lay_out(project, 3, baseline="", r1="")
    commit(project)
    project.write("agent.js", PROVIDER.replace('IN_CODE = ""', 'IN_CODE = "c2"'))
    verdict = gate(project, "--base-ref", "HEAD")
    assert (verdict["verdict"], verdict["cases"][0]["id"]) == ("blocked", "c2")
    assert {text.split()[0] for text, *_ in calls(log)} == {"r1"}


def test_a_new_version_meets_the_newest_at_the_ref(project):
    lay_out(project, 3, baseline="breaks:c0", r2="breaks:c0", r10="")
    commit(project)
    lay_out(project, 3, r11="breaks:c0")
    verdict = gate(project, "--base-ref", "HEAD")
    assert (verdict["verdict"], verdict["base"]["label"]) == ("blocked", "prompts/r10.md@HEAD")


def test_a_draft_does_not_take_the_place_of_the_prompt_in_use(project):
    lay_out(project, 3, **{"support": "", "support.r1": "breaks:c2"})
    commit(project)
    project.write("agent.js", PROVIDER.replace('IN_CODE = ""', 'IN_CODE = "c2"'))
    verdict = gate(project, "--base-ref", "HEAD")
    assert (verdict["verdict"], verdict["candidate"]["label"]) == ("blocked", "prompts/support.md")


def test_an_edited_inline_prompt_meets_its_old_text(project):
    lay_out(project, 3, {"prompts": ["Be kind {{q}}", "Zed breaks:c1 {{q}}"]})
    commit(project)
    lay_out(project, 3, {"prompts": ["Be kind breaks:c1 {{q}}", "Zed breaks:c1 {{q}}"]})
    verdict = gate(project, "--base-ref", "HEAD", "--candidate", "Be kind breaks:c1 {{q}}")
    assert (verdict["verdict"], verdict["base"]["label"]) == ("blocked", "Be kind {{q}}@HEAD")


def test_a_gate_that_ran_to_its_end_is_not_resumed(project, log):
    lay_out(project, 4, old="", new="")
    assert "No check is named" in gate(project, *VERSIONS, "--critical", "anwser")["reason"]
    assert gate(project, *VERSIONS)["verdict"] == "pass"
    assert len(calls(log)) == 2 * 40


def test_a_config_that_git_ignores_is_never_taken_as_unchanged(project):
    lay_out(project, one="")
    project.write(".gitignore", "*.yaml")
    commit(project)
    done = project.ratchet("gate", "--base-ref", "HEAD")
    assert (done.returncode, "is not in HEAD" in done.stderr) == (2, True)


@pytest.mark.parametrize("where", ["README.md", ".github/prompts/help.md", "notes/linked.md"])
def test_a_prompt_is_gated_wherever_it_is_kept(project, where):
    prompt = project.write(where, "Be kind {{q}}")
    if prompt.stem == "linked":
        (project.path / "link.md").symlink_to(where)
    patterns = ["file://.github/prompts/*.md" if where.startswith(".") else "file://*.md"]
    lay_out(project, 3, {"prompts": patterns})
    commit(project)
    project.write(where, "breaks:c1 {{q}}")
    assert gate(project, "--base-ref", "HEAD")["verdict"] == "blocked"


def test_a_file_that_a_case_loads_is_gated_whatever_its_name(project):
    project.write("README.md", "Be kind")
    manual = {
        "prompts": ["{{manual}} {{q}}"],
        "defaultTest": {"vars": {"manual": "file://README.md"}},
    }
    lay_out(project, 3, manual)
    commit(project)
    project.write("README.md", "breaks:c1")
    assert gate(project, "--base-ref", "HEAD")["verdict"] == "blocked"


def test_a_prompt_that_both_sides_would_read_from_the_working_tree_is_refused(project):
    lay_out(project, 3, {"prompts": [f"file://{project.path}/prompts/one.md"]}, one="")
    commit(project)
    project.write("prompts/one.md", "breaks:c1 {{q}}")
    done = project.ratchet("gate", "--base-ref", "HEAD")
    assert (done.returncode, "relative path" in done.stderr) == (2, True)


@pytest.mark.parametrize("home", ["lib", "lib/src"])
def test_each_side_imports_its_own_copy_of_an_installed_package(project, tmp_path, home):
    site = Project(tmp_path / "site")  # As `pip install ./lib` leaves it.
    site.write("shop-1.dist-info/METADATA", "Name: shop\nVersion: 1\n")
    site.write("shop-1.dist-info/direct_url.json", {"url": (project.path / "lib").as_uri()})
    site.write("shop.py", "ANSWER = 'stale'")
    project.write("agent.py", "import shop\ncall_api = lambda *_: {'output': shop.ANSWER}")
    lay_out(project, 3, {"providers": ["file://agent.py"]}, one="")
    project.write(f"{home}/shop.py", "ANSWER = 'right'")
    commit(project)
    project.write(f"{home}/shop.py", "ANSWER = 'mistaken'")
    verdict = gate(project, "--base-ref", "HEAD", PYTHONPATH=str(site.path))
    assert verdict["verdict"] == "blocked"
    assert "mistaken" in (project.path / verdict["saved"]).read_text()


def test_each_side_requires_its_own_copy_of_a_workspace_package(project):
    lay_out(project, 3, one="")
    project.write("agent.js", PROVIDER.replace('IN_CODE = ""', 'IN_CODE = require("@our/shop")'))
    project.write("packages/shop/index.js", "module.exports = '';")
    project.write(".gitignore", "node_modules")
    (project.path / "node_modules/@our").mkdir(parents=True)
    (project.path / "node_modules/@our/shop").symlink_to("../../packages/shop")
    commit(project)
    project.write("packages/shop/index.js", "module.exports = 'c1';")
    assert gate(project, "--base-ref", "HEAD")["verdict"] == "blocked"


def test_a_config_in_another_folder_runs_as_it_does_under_promptfoo(project):
    reads = "import os\ncall_api = lambda *_: {'output': open(os.environ['DATA']).read()}"
    project.write("evals/agent.py", reads)
    project.write(".env", "DATA=answer.txt")
    project.write("answer.txt", "right")
    project.write("prompts/one.md", "Hi")
    config = {"prompts": ["file://../prompts/one.md"], "providers": ["file://agent.py"]}
    project.write("evals/config.yaml", config | {"tests": [case("c0")]})
    commit(project)
    [row] = project.evaluate("-c", "evals/config.yaml")
    project.write("answer.txt", "wrong")
    verdict = gate(project, "-c", "evals/config.yaml", "--base-ref", "HEAD")
    assert (row["success"], verdict["verdict"]) == (True, "blocked")
    assert row["prompt"]["label"].startswith(verdict["candidate"]["label"])


def test_a_ref_is_gated_from_outside_its_repository(project, tmp_path):
    config = lay_out(project, 3, one="", two="")
    commit(project)
    lay_out(project, 3, one="breaks:c1")
    verdict = gate(Project(tmp_path / "elsewhere"), "-c", config, "--base-ref", "HEAD")
    assert (verdict["verdict"], verdict["base"]["label"]) == ("blocked", "prompts/one.md@HEAD")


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


def test_prose_matters_only_where_the_code_names_it(project):
    project.write("agent.py", "open('policy.md'), open('.github/tone.md')")
    commit(project)
    read = [".github/tone.md", "data.csv", "policy.md"]
    unread = ["docs/guide.md", "site/page.css", "results/old.json", ".github/workflows/ci.yml"]
    for name in read + unread:
        project.write(name, "new")
    repository = Repository.at(project.path, "HEAD")
    changed = filter(repository.matters, repository.changes(ignored=["site/*"]))
    assert sorted(changed) == [project.path / name for name in read]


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
