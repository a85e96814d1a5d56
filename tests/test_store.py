"""What the store keeps, and to whom it lends it."""

import json
import time

import pytest

from ratchet import RatchetError
from ratchet._runner import store as module
from ratchet._runner.store import Job, open_store
from support.coin import PROVIDER, calls, case, gate, lay_out

VERSIONS = ("--base", "old", "--candidate", "new")


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    return tmp_path / "calls"


def leave(project, job, body="reply", lendable=True):
    with open_store(project, job) as store:
        store.add("key", body, lendable)


def found(project, job):
    with open_store(project, job) as store:
        return [stored.body for stored in store.find("key")]


def test_a_job_has_one_writer_and_lends_nothing_while_it_runs(tmp_path):
    with open_store(tmp_path, Job("a", "gate")) as first:
        first.add("key", "reply", lendable=True)
        with pytest.raises(RatchetError, match="same command is running"):
            found(tmp_path, Job("a", "gate"))
        assert found(tmp_path, Job("b", "gate")) == []
    assert found(tmp_path, Job("b", "gate")) == ["reply"]


@pytest.mark.parametrize("other", [Job("b", "improve"), Job("b"), Job("b", "gate", fresh=True)])
def test_nothing_is_lent_to_another_pool_or_a_fresh_job_even_when_that_resumes(tmp_path, other):
    leave(tmp_path, Job("a", "gate"))
    assert found(tmp_path, other) == found(tmp_path, Job(other.name, other.pool)) == []
    assert found(tmp_path, Job("a", "gate")) == ["reply"]


def test_an_old_or_unlendable_reply_serves_its_own_job_alone(tmp_path, monkeypatch):
    leave(tmp_path, Job("a", "gate"), lendable=False)
    assert found(tmp_path, Job("b", "gate")) == []
    leave(tmp_path, Job("c", "gate"))
    later = time.time() + module.LENT_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert [found(tmp_path, Job(name, "gate")) for name in "bac"] == [[], ["reply"], ["reply"]]


def test_past_its_size_the_store_forgets_the_job_that_has_waited_longest(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "LARGEST", 250_000)
    for name in "abcd":
        leave(tmp_path, Job(name), name * 100_000)
    assert [len(found(tmp_path, Job(name))) for name in "dcba"] == [1, 1, 0, 0]
    assert (tmp_path / module.FOLDER / "store.sqlite").stat().st_size <= 250_000


def test_a_secret_is_hidden_however_json_would_spell_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", 'a "quoted" sécret')
    leave(tmp_path, Job("a"), {"said": ['It is a "quoted" sécret.']})
    assert found(tmp_path, Job("a")) == [{"said": ["It is [SHOP_TOKEN]."]}]


def test_a_changed_check_costs_no_run_and_a_changed_label_none_either(project, log):
    config = lay_out(project, 20, old="", new="breaks:c3")
    assert gate(project, *VERSIONS, "--max-runs", "39")["verdict"] == "inconclusive"
    (project.path / "prompts/new.md").rename(project.path / "prompts/next.md")
    config.write_text(config.read_text().replace('"right"', '"r"'))  # "wrong" has one too.
    verdict = gate(project, "--base", "old", "--candidate", "next")
    assert (verdict["verdict"], verdict["runs"], len(calls(log))) == ("pass", 40, 40)


def test_a_changed_grader_costs_no_run_but_changed_code_of_the_agent_costs_all(project, log):
    check = {"type": "javascript", "value": "file://assertions/check.js"}
    lay_out(project, [case(f"c{n}") | {"assert": [check]} for n in range(20)], old="", new="")
    project.write("assertions/check.js", "module.exports = () => true;")
    gate(project, *VERSIONS, "--max-runs", "10")
    project.write("assertions/check.js", "module.exports = () => false;")
    totals = gate(project, *VERSIONS, "--max-runs", "10")["base"]["totals"]
    assert (totals["failed"], len(calls(log))) == (5, 10)
    project.write("agent.js", f"{PROVIDER}// Changed.")
    gate(project, *VERSIONS, "--max-runs", "10")
    assert len(calls(log)) == 20


def test_a_reply_that_lost_a_secret_is_run_again_and_never_graded_without_it(project, log):
    config = lay_out(project, 20, old="", new="")
    key = {"SOME_KEY": "sk-0123456789abcdef"}
    gate(project, *VERSIONS, "--max-runs", "4", **key)
    leak = json.dumps({"type": "not-regex", "value": "sk-"})[1:-1]
    config.write_text(config.read_text().replace('"type": "contains", "value": "right"', leak))
    totals = gate(project, *VERSIONS, "--max-runs", "4", **key)["base"]["totals"]
    assert (totals["failed"], len(calls(log))) == (2, 8)


def test_the_runs_that_made_a_case_a_suspect_do_not_speak_when_it_is_reproduced(project, log):
    lay_out(project, 20, old="", new="breaks:c0")
    gate(project, *VERSIONS, "--max-runs", "10")
    assert gate(project, *VERSIONS, "--case", "c0")["runs"] == len(calls(log)) - 10
