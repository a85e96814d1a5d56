"""`ratchet accept`, the gate with a lock, and `ratchet history`."""

import json
import shlex

import pytest

from ratchet._errors import InputError
from ratchet._ref.lock import Lock
from support import shop
from support.coin import PROVIDER, calls, case, lay_out
from support.project import Project
from support.repository import against, commit


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    return tmp_path / "calls"


def locked(project, orders="", cases=25):
    lay_out(project, cases, one=orders)
    commit(project)
    accepted = project.report("accept")
    commit(project, "lock")
    return accepted


def says(project, orders):
    project.write("prompts/one.md", f"one {orders} {{{{q}}}}")


def clone(project):
    """As CI has it: with the commits alone."""
    copy = Project(project.path.with_name("clone"))
    shop.git(copy, "clone", "-q", f"file://{project.path}", ".")
    return copy


def test_a_lock_clears_a_candidate_in_one_run_of_each_case_and_only_pairs_block(project):
    accepted = locked(project, "breaks:c0")
    assert (accepted["runs"], accepted["pass_rates"]) == (50, {"prompts/one.md": 0.96})
    header, *lines = map(json.loads, (project.path / "ratchet.lock").read_text().splitlines())
    assert (header["format"], [line["case"] for line in lines][:2]) == (1, ["c0", "c1"])

    says(project, "breaks:c0 Be kind.")
    verdict = against(project)
    assert (verdict["verdict"], verdict["base"]["totals"]["passed"]) == ("pass", 0)
    assert verdict["runs"] <= 1.5 * 25
    says(project, "breaks:c0 breaks:c1")
    verdict = against(project)
    assert (verdict["verdict"], verdict["cases"][0]["id"]) == ("blocked", "c1")
    assert verdict["cases"][0]["base"][0] >= 5


def test_a_case_that_was_mended_since_the_lock_is_protected(project):
    locked(project, "breaks:c0 breaks:c1")
    says(project, "")
    assert "To raise the level: ratchet accept" in against(project)["notes"][-1]
    commit(project)
    says(project, "breaks:c0")
    assert against(project)["verdict"] == "blocked"


def test_a_model_that_has_drifted_blocks_nothing(project):
    lay_out(project, 25, one="")
    project.write(
        "agent.js", PROVIDER.replace("vars.q === BROKEN_IN_CODE", "vars.q < process.env.UP_TO")
    )
    commit(project)
    project.report("accept")
    commit(project)
    says(project, "Be kind.")
    assert against(project, UP_TO="c15")["verdict"] == "pass"


def test_margins_cannot_add_up(project):
    locked(project)
    says(project, "breaks:c0")
    assert against(project, "--margin", "5")["verdict"] == "pass"
    commit(project)
    says(project, "breaks:c0 breaks:c1")
    verdict = against(project, "--margin", "5")
    assert (verdict["verdict"], verdict["reason"][:29]) == (
        "blocked",
        "Against the level of the lock",
    )


def test_a_person_accepts_a_break_and_a_weaker_suite_and_nothing_worse(project):
    locked(project)
    lay_out(project, 24, one="breaks:c0")
    settle = shlex.split(against(project)["settle"])[1:]
    assert project.ratchet(*settle, "--reason", "We no longer sell these.").returncode == 0
    verdict = against(project)
    assert (verdict["verdict"], verdict["runs"]) == ("pass", 0)
    assert verdict["accepted"]["reason"] == "We no longer sell these."
    assert verdict["accepted"]["changes"][:2] == [
        "Cases removed (1): c24",
        "Broken in prompts/one.md (1): c0",
    ]
    commit(project)
    assert against(clone(project), ref="HEAD^")["verdict"] == "pass"

    says(project, "breaks:c0 breaks:c1")
    assert against(project, ref="HEAD^")["cases"][0]["id"] == "c1"
    lay_out(project, 23, one="breaks:c0")
    assert against(project, ref="HEAD^")["weakened"] == ["Cases removed (1): c23"]

    history = project.report("history", "--html", "levels.html")
    assert [c["pass_rates"]["prompts/one.md"] for c in history["commits"]] == [1, 23 / 24]
    assert "We no longer sell these." in project.ratchet("history").stdout
    assert (project.path / "levels.html").read_text().count("<circle") == 2


@pytest.mark.parametrize("where", ["prompt", "code"])
def test_harm_that_is_committed_with_a_lock_but_was_not_measured_does_not_pass(project, where):
    lay_out(project, 25, one="")
    commit(project)
    says(project, "Be kind.")
    project.report("accept")
    if where == "prompt":
        says(project, "breaks:c1")
    else:
        project.write("agent.js", PROVIDER.replace('IN_CODE = ""', 'IN_CODE = "c1"'))
    commit(project)
    assert against(project, ref="HEAD^")["verdict"] == "blocked"
    assert "does not describe this change" in against(clone(project), ref="HEAD^")["reason"]


def test_a_second_push_does_not_pay_for_the_base_again(project, log):
    lay_out(project, 25, one="")
    commit(project)
    for orders in ("Be kind.", "Be kinder."):
        says(project, orders)
        assert against(project)["verdict"] == "pass"
    assert sum("kind" not in prompt for prompt, *_ in calls(log)) == 25
    says(project, "breaks:c1")
    assert against(project)["verdict"] == "blocked"


@pytest.mark.parametrize(("orders", "code"), [("errors:c0", 3), ("breaks:c0", 2)])
def test_no_lock_is_written_from_an_invalid_run_or_a_critical_failure(project, orders, code):
    lay_out(project, [case("c0", critical=True)], one=orders)
    commit(project)
    assert project.ratchet("accept").returncode == code
    assert not (project.path / "ratchet.lock").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [("<<<<<<< HEAD\n{}", "damaged"), ("", "damaged"), ('{"format": 2}', "Upgrade Ratchet")],
)
def test_a_lock_that_cannot_be_read_says_why(text, cause):
    with pytest.raises(InputError, match=cause):
        Lock.parse(text, "ratchet.lock")
