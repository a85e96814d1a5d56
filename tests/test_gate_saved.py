import json
import re

import pytest

from ratchet._gate import text
from ratchet._gate.rules import Criteria
from ratchet._gate.saved import gate_saved
from ratchet._gate.verdict import Policy
from support.coin import alike, case, saved


@pytest.fixture
def gate(tmp_path):
    def judge(old, new, policy=None, partial=False, **options):
        file = saved(tmp_path / "r.json", old=old, new=new, **options)
        return gate_saved([file], ("old", "new"), policy or Policy(), [], [], partial)

    return judge


def test_a_pass_says_what_it_could_have_missed(gate):
    few, many = gate(alike("P"), alike("P")), gate(alike("PPP", 100), alike("PPP", 100))
    assert few.verdict == many.verdict == "pass"
    assert few.could_miss > 0.2 > 0.02 > many.could_miss
    assert "could have missed a fall of up to" in text.render(few)


def test_a_case_that_looks_broken_needs_enough_runs(gate):
    thin = gate(alike("P"), alike("P", c3="F"))
    assert (thin.verdict, thin.cases[0].id) == ("inconclusive", "c3")
    assert thin.settle == "ratchet gate -c promptfooconfig.yaml"
    enough = gate(alike("PPPPP", c0="FFFFF"), alike("PPPPP", c3="FFFFF"))
    assert (enough.verdict, enough.cases[0].finding) == ("blocked", "broken")
    assert enough.cases[0].checks[0].name == "answer"
    assert enough.cases[0].reproduce == f"{thin.settle} --case c3"


def test_errors_are_listed_and_never_pass(gate):
    verdict = gate(alike("P", c8="F", c9="F"), alike("E") | alike("P", 5))
    assert verdict.verdict == "inconclusive"
    assert verdict.candidate.invalid_cases == {"down": ["c5", "c6", "c7", "c8", "c9"]}


def test_a_confirmed_fall_blocks_despite_an_error(gate):
    assert gate(alike("P"), alike("F", c0="E")).verdict == "blocked"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (alike("P", c1="N"), alike("P", c1="N"), "without checks: c1"),
        (alike("P"), alike("P", 9), "Only one version ran c9"),
        (alike("PP"), alike("PP", c9="P"), "did not repeat the cases alike"),
        (alike("F"), alike("F"), "passed no run"),
        ({}, {}, "no runs"),
    ],
)
def test_gaps_never_pass(gate, old, new, reason):
    verdict = gate(old, new)
    assert verdict.verdict == "inconclusive"
    assert reason in verdict.reason


def test_an_eval_cut_short_or_a_lost_shard_does_not_pass(gate, tmp_path):
    planned = list(alike("P"))
    assert "4 cases of the config" in gate(alike("P", 6), alike("P", 6), planned=planned).reason
    assert gate(alike("P", 6), alike("P", 6), planned=planned, partial=True).verdict == "pass"
    rest = dict.fromkeys(planned[6:], "P")
    shards = [tmp_path / "r.json", saved(tmp_path / "2.json", planned, old=rest, new=rest)]
    assert gate_saved(shards, ("old", "new"), Policy(), [], []).verdict == "pass"


def test_what_must_pass_blocks_on_one_failure(gate):
    flaky = alike("PPP", c1="PPF")
    assert gate(flaky, flaky).verdict == "pass"
    assert gate(flaky, flaky, metadata={"c1": {"critical": True}}).verdict == "blocked"
    assert gate(flaky, flaky, Policy(all_pass=True)).verdict == "blocked"
    assert gate(flaky, flaky, Policy(critical_checks=["answer"])).verdict == "blocked"
    assert gate(flaky, alike("PPP"), Policy(all_pass=True)).verdict == "pass"
    assert "No check is named" in gate(flaky, flaky, Policy(critical_checks=["anwser"])).reason


def test_cost_limits_and_adoption(gate):
    same, limit, adopt = (
        alike("PP"),
        Policy(Criteria(max_cost_rise=0.1)),
        Policy(Criteria(adopt=True)),
    )
    assert gate(same, same, limit, cost={"old": 1, "new": 1.2}).verdict == "blocked"
    assert gate(same, same, limit, cost={"old": 1, "new": 1.05}).verdict == "pass"
    assert gate(same, same, adopt, cost={"old": 1, "new": 0.8}).gain == "cost"
    assert gate(same, same, adopt, cost={"old": 1, "new": 1}).verdict == "blocked"
    assert gate(alike("P", c1="F", c2="F"), alike("P"), adopt).verdict == "inconclusive"


def test_names_stay_text_in_markdown(gate):
    name = "`` @everyone <img src=x>\n# [a](b)"
    page = text.markdown(gate({name: "P"}, {name: "F"}, Policy(all_pass=True)))
    assert page.startswith("## Ratchet gate: blocked\n")
    assert "@everyone" in page
    assert not re.search(r"[@<\[]", re.sub(r"(`+)(?!`).*?(?<!`)\1(?!`)", "", page))


def test_the_command_on_what_promptfoo_saves(project):
    misindented = {"vars": {"q": "x", "assert": [{"type": "contains", "value": "x"}]}}
    throws = {"vars": {"q": "y"}, "assert": [{"type": "javascript", "value": "nothing.here"}]}
    vital = {"type": "contains", "value": "old", "config": {"critical": True}}
    lenient = {"threshold": 0.5, "assert": [vital, {"type": "contains", "value": "z"}]}
    tests = [case("right"), misindented, throws, {"vars": {"q": "z"}, **lenient}]
    prompts = [{"raw": f"{name} {{{{q}}}}", "label": name} for name in ("old", "new")]
    project.write(
        "promptfooconfig.yaml", {"prompts": prompts, "providers": ["echo"], "tests": tests}
    )
    project.evaluate()

    done = project.ratchet("gate", "out.json", "--base", "new", "--candidate", "old", "--json")
    verdict = json.loads(done.stdout)
    assert (done.returncode, verdict["candidate"]["totals"]["invalid"]) == (3, 2)
    assert verdict["reason"].startswith("Cases without checks: x")
    assert any("A grader failed" in cause for cause in verdict["base"]["invalid_cases"])

    done = project.ratchet("gate", "out.json", "--base=old", "--candidate=new", "--markdown=v.md")
    assert (done.returncode, done.stdout[:30]) == (1, "BLOCKED: What must always pass")
    assert "Expected output to contain" in (project.path / "v.md").read_text()


def test_the_command_that_it_prints_settles_the_matter(project):
    project.write("evals/old.txt", "right")
    project.write("evals/new.txt", "wrong")
    config = {"prompts": ["file://old.txt", "file://new.txt"], "providers": ["echo"]}
    project.write("evals/promptfooconfig.yml", config | {"tests": [case("c0")]})
    project.evaluate("-c", "evals/promptfooconfig.yml")
    versions = ("--base", "evals/old", "--candidate", "evals/new.txt", "--json")
    thin = json.loads(project.ratchet("gate", "out.json", *versions).stdout)
    assert project.ratchet(*thin["settle"].split()[1:]).returncode == 1


@pytest.mark.parametrize(
    "arguments",
    [
        "r.json --base old",
        "r.json --base old --candidate old",
        "r.json --base old --candidate other",
        "r.json --base old --candidate new --max-runs 3",
        "r.json --base old --candidate new --markdown r.json",
        "-c absent.yaml --base old --candidate new",
    ],
)
def test_bad_usage_is_one_line(project, arguments):
    saved(project.path / "r.json", old=alike("P"), new=alike("P"))
    done = project.ratchet("gate", *arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_two_evals_whose_checks_differ_under_one_id_do_not_pass(tmp_path):
    old, new = (saved(tmp_path / f"{name}.json", **{name: alike("P")}) for name in ("old", "new"))
    new.write_text(new.read_text().replace('"value": "right"', '"value": "r"', 1))
    verdict = gate_saved([old, new], ("old", "new"), Policy(), [], [])
    assert (verdict.verdict, "other inputs or checks in c0" in verdict.reason) == (
        "inconclusive",
        True,
    )
