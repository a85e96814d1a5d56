"""A change cannot pass by weakening the suite, and may add to it freely."""

import shlex

import pytest

from support.coin import calls, case, gate, lay_out
from support.repository import against, commit, settings

VERSIONS = ("--base", "old", "--candidate", "new")
LOOSE = [{"type": "regex", "value": "."}]
JUDGED = [{"type": "llm-rubric", "value": "Is right"}]


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    return tmp_path / "calls"


def test_each_way_to_weaken_a_case_blocks_and_costs_nothing(project, log):
    nameless = {"vars": {"q": "x"}, "assert": case("")["assert"]}
    judged = case("c5") | {"assert": JUDGED, "options": {"provider": "echo"}}
    scored = case("c6") | {"threshold": 0.5}
    coded = case("c7") | {"assert": [{"type": "javascript", "value": "file://check.js"}]}
    before = [*(case(f"c{n}") for n in range(4)), case("c4", critical=True), judged, scored, coded]
    lay_out(project, [*before, nameless], one="")
    project.write("check.js", "module.exports = (output) => output.includes('right');")
    commit(project)
    after = [
        case("c1") | {"assert": LOOSE},
        case("c2") | {"vars": {"q": "easier"}},
        case("c3") | {"providerOutput": "right"},
        case("c4"),
        judged | {"options": {"provider": "openai:chat:lenient"}},
        scored | {"assert": [*scored["assert"], *LOOSE]},
        coded,
        nameless | {"assert": LOOSE},
    ]
    lay_out(project, after, one="breaks:c0 breaks:c1 breaks:c2")
    project.write("check.js", "module.exports = () => true;")
    verdict = against(project)
    assert (verdict["verdict"], calls(log)) == ("blocked", [])
    assert verdict["settle"] == "ratchet accept -c promptfooconfig.yaml"
    said = [line.partition(" [")[0] for line in sorted(verdict["weakened"])]
    assert said == [
        "Cases no longer critical (1): c4",
        "Cases removed (1): c0",
        "Cases with another input (2): c2, c3",
        "Checks or judges removed or changed (4): c1, c5, c6, x",
        "Graders changed (1): check.js",
    ]


def test_a_check_that_is_loosened_through_the_agents_own_code_blocks(project):
    check = {"type": "javascript", "value": "file://check.js"}
    lay_out(project, [case(f"c{n}") | {"assert": [check]} for n in range(3)], one="")
    project.write("check.js", "module.exports = (said) => said.includes(require('./wanted.js'));")
    project.write("wanted.js", "module.exports = 'right';")
    commit(project)
    project.write("wanted.js", "module.exports = 'right'; // A comment.")
    assert against(project)["verdict"] == "pass"
    project.write("wanted.js", "module.exports = 'r';")
    project.write("prompts/one.md", "breaks:c1 {{q}}")
    verdict = against(project)
    assert verdict["weakened"] == ["Checks that pass what they failed (1): c1"]


def test_new_cases_and_checks_are_free_unless_they_must_pass(project):
    unmet = {"type": "contains", "value": "never"}
    lay_out(project, 3, one="")
    commit(project)
    stricter = [case(f"c{n}") for n in range(3)]
    stricter[0]["assert"].append(unmet)
    lay_out(project, [*stricter, case("new")], one="breaks:new")
    assert against(project)["verdict"] == "pass"
    unmet["config"] = {"critical": True}
    lay_out(project, stricter, one="")
    assert against(project)["cases"][0]["finding"] == "must pass"


def test_instructions_in_the_default_vars_are_gated_like_any_others(project):
    tests = [{"vars": {"q": q}, "assert": case("")["assert"]} for q in ("a", "b", "c")]

    def say(orders):
        default = {"defaultTest": {"vars": {"orders": orders}}}
        lay_out(project, tests, {"prompts": ["{{orders}} {{q}}"], **default})

    say("Be kind.")
    commit(project)
    say("Be kinder.")
    verdict = against(project)
    assert (verdict["verdict"], verdict["base"]["totals"]["passed"]) == ("pass", 15)
    say("breaks:b")
    verdict = against(project)
    assert (verdict["verdict"], verdict["cases"][0]["name"][:3]) == ("blocked", "b [")


@pytest.mark.parametrize("hook", ["beforeAll", "beforeEach"])
def test_a_hooks_random_var_changes_no_id(project, hook):
    adds = "for (const t of c.suite?.tests ?? [c.test]) t.vars.visit = `${Math.random()}`;"
    project.write("hooks.js", f"exports.{hook} = (c) => {{ {adds} return c; }}")
    tests = [{"vars": {"q": q}, "assert": case("")["assert"]} for q in ("a", "b")]
    lay_out(project, tests, {"extensions": [f"file://hooks.js:{hook}"]}, old="", new="breaks:b")
    project.evaluate()
    [broken] = gate(project, "out.json", *VERSIONS)["cases"]
    again = gate(project, *shlex.split(broken["reproduce"])[2:])
    assert (again["verdict"], again["cases"][0]["id"]) == ("blocked", broken["id"])


def test_a_change_cannot_give_itself_a_margin(project):
    lay_out(project, 25, one="")
    commit(project)
    lay_out(project, 25, settings(margin=5), one="breaks:c1")
    assert against(project)["verdict"] == "blocked"
    assert "within the margin of 5 points" in against(project, "--margin", "5")["reason"]


def test_a_config_with_a_redteam_block_asks_nothing(project):
    lay_out(project, 1, {"redteam": {"plugins": ["pii"]}}, old="", new="")
    assert gate(project, *VERSIONS)["verdict"] == "pass"


def test_a_judge_counts_against_the_budget_and_in_the_report(project, log):
    judge = "async () => ({ output: '{\"pass\": true}', cost: 0.5, tokenUsage: { total: 9 } })"
    project.write("judge.js", f"module.exports = class {{ id = () => 'j'; callApi = {judge}; }};")
    tests = [case(f"c{n}") | {"assert": JUDGED} for n in range(10)]
    lay_out(
        project,
        tests,
        {"defaultTest": {"options": {"provider": "file://judge.js"}}},
        old="",
        new="",
    )
    stopped = gate(project, *VERSIONS, "--max-cost", "1", "-j", "1")
    assert (stopped["verdict"], len(calls(log))) == ("inconclusive", 2)
    assert stopped["cost"] == pytest.approx(1.02)
    verdict = gate(project, *shlex.split(stopped["settle"])[2:])
    assert (verdict["verdict"], verdict["cost"]) == ("pass", pytest.approx(40 * 0.51))
    assert verdict["base"]["totals"]["judge_cost"] == 10


def test_a_transform_that_throws_counts_against_the_budget(project, log):
    tests = [case(f"c{n}") | {"options": {"transform": "JSON.parse(output)"}} for n in range(10)]
    lay_out(project, tests, old="price:1", new="price:1")
    assert gate(project, *VERSIONS, "--max-cost", "2", "-j", "1")["verdict"] == "inconclusive"
    assert len(calls(log)) == 2


def test_a_lenient_judge_does_not_grade_the_change_that_brings_it(project):
    def judged_by(name, verdict, orders):
        reply = f"({{ output: JSON.stringify({{ pass: {verdict} }}) }})"
        project.write(
            name,
            f"module.exports = class {{ id = () => 'j'; callApi = async (text) => {reply}; }};",
        )
        tests = [case(f"c{n}") | {"assert": JUDGED} for n in range(3)]
        lay_out(
            project, tests, {"defaultTest": {"options": {"provider": f"file://{name}"}}}, one=orders
        )

    judged_by("strict.js", "!text.includes('wrong')", "")
    commit(project)
    judged_by("lenient.js", "true", "breaks:c0 breaks:c1")
    assert against(project)["verdict"] == "blocked"


def test_a_rate_limit_is_waited_out(project, log):
    limited = "if (count <= 6) return { error: 'slow down', metadata: { http: { status: 429 }, "
    limited += "rateLimitRetryable: false } }; const says"
    lay_out(project, 4, old="", new="")
    agent = project.path / "agent.js"
    agent.write_text(agent.read_text().replace("const says", limited))
    verdict = gate(project, *VERSIONS)
    assert (verdict["verdict"], len(calls(log))) == ("pass", 46)


def test_the_cases_that_a_list_makes_of_one_id_are_judged_apart(project):
    lay_out(project, [case("c0") | {"vars": {"q": ["a", "b", "c"]}}], old="", new="breaks:b")
    project.evaluate()
    [broken] = gate(project, "out.json", *VERSIONS)["cases"]
    assert gate(project, *shlex.split(broken["reproduce"])[2:])["verdict"] == "blocked"


@pytest.mark.parametrize(
    "config",
    [
        {"extensions": ["file://hooks.js:beforeEach"]},
        {"providers": [{"id": "file://agent.js", "transform": "'right'"}]},
        {"prompts": ["file://prompts/two.md"]},
    ],
)
def test_harm_is_not_hidden_by_a_hook_a_transform_or_leaving_the_config(project, log, config):
    lay_out(project, 2, one="", two="")
    project.write("hooks.js", "exports.beforeEach = (c) => ((c.test.vars.q = 'easy'), c);")
    commit(project)
    lay_out(project, 2, config, one="breaks:c1")
    assert (against(project)["verdict"], calls(log)) == ("blocked", [])


def test_a_check_that_is_loosened_through_the_cases_metadata_blocks(project):
    check = {"type": "javascript", "value": "output.includes(context.test.metadata.wanted)"}
    lay_out(project, [case("c0", wanted="right") | {"assert": [check]}], one="")
    commit(project)
    lay_out(project, [case("c0", wanted="r") | {"assert": [check]}], one="breaks:c0")
    assert against(project)["weakened"] == ["Cases with another input (1): c0"]


def test_files_above_the_config_are_the_same_on_both_sides(project):
    check = {"type": "javascript", "value": "file://../check.js"}
    project.write("evals/tests.yaml", [{"vars": {"kb": "file://../kb.txt"}, "assert": [check]}])
    config = {"prompts": ["file://../one.md"], "providers": ["echo"], "tests": "file://tests.yaml"}
    project.write("evals/config.yaml", config)
    project.write("check.js", "module.exports = (output) => output.includes('right');")
    project.write("kb.txt", "right")
    project.write("one.md", "{{kb}}")
    commit(project)
    project.write("one.md", "Be kind. {{kb}}")
    assert against(project, "-c", "evals/config.yaml")["verdict"] == "pass"
    project.write("check.js", "module.exports = () => true;")
    [weakened] = against(project, "-c", "evals/config.yaml")["weakened"]
    assert weakened == "Graders changed (1): ../check.js"
