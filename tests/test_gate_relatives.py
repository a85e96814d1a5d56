"""Less usual ways in which a harmful change could look like none."""

import os

import pytest

from support.coin import PROVIDER, case, gate, lay_out
from support.project import Project
from support.repository import against, commit

VERSIONS = ("--base", "old", "--candidate", "new")


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))


def breaking(what):
    """An agent that fails the case which this expression names."""
    return PROVIDER.replace('IN_CODE = ""', f"IN_CODE = {what}")


@pytest.mark.parametrize(("name", "text"), [("kb/facts.md", ""), ("kb/r1.md", "Harm.")])
def test_a_gate_starts_afresh_if_a_file_is_emptied_or_a_new_one_is_named_like_a_draft(
    project, name, text
):
    lay_out(project, 20, old="", new="")
    project.write("kb/facts.md", "Facts.")
    gate(project, *VERSIONS, "--max-runs", "4")
    project.write(name, text)
    assert gate(project, *VERSIONS)["notes"] == []


def test_the_lock_of_one_config_accepts_nothing_for_another(project):
    config = lay_out(project, 3, one="").read_text()
    project.write("live.yaml", config.replace("agent.js", "live.js"))
    project.write("live.js", PROVIDER)
    commit(project)
    project.write("live.js", breaking('"c1"'))
    project.report("accept")
    assert against(project, "-c", "live.yaml", "--no-blame")["verdict"] == "blocked"
    assert "belongs to promptfooconfig.yaml" in project.ratchet("accept", "-c", "live.yaml").stderr


def test_providers_that_are_renamed_together_each_meet_their_own_past(project):
    def models(release, large):
        project.write(f"large{release}.js", breaking(large))
        project.write(f"small{release}.js", breaking('"c1"'))
        names = (f"{size}{release}" for size in ("small", "large"))
        lay_out(
            project, 3, {"providers": [{"id": f"file://{n}.js", "label": n} for n in names]}, one=""
        )

    models(1, '""')
    commit(project)
    models(2, '"c1"')
    verdict = against(project, "--no-blame")
    assert (verdict["verdict"], verdict["base"]["label"]) == ("blocked", "large1")


def test_a_prompt_that_is_edited_as_its_provider_stops_running_it(project):
    def config(*labels):
        prompts = [{"id": f"file://prompts/{name}.md", "label": name} for name in "ab"]
        return {"prompts": prompts, "providers": [{"id": "file://agent.js", "prompts": labels}]}

    lay_out(project, 2, config("a", "b"), a="", b="")
    commit(project)
    lay_out(project, 2, config("b"), a="breaks:c1")
    assert against(project)["verdict"] == "blocked"


def test_each_side_finds_its_own_command_on_the_path(project):
    lay_out(project, 2, {"providers": ["exec: answer"]}, one="")
    project.write("bin/answer", "#!/bin/sh\necho right").chmod(0o755)
    commit(project)
    project.write("bin/answer", '#!/bin/sh\ncase "$1" in *c1) echo no;; *) echo right;; esac')
    path = f"{project.path / 'bin'}:{os.environ['PATH']}"
    assert against(project, "--no-blame", PATH=path)["verdict"] == "blocked"


def test_each_side_imports_its_own_source_of_an_installed_wheel(project, tmp_path):
    site, wheel = Project(tmp_path / "site"), project.path / "dist/shop-1-py3-none-any.whl"
    site.write("shop-1.dist-info/direct_url.json", {"url": wheel.as_uri()})
    site.write("shop.py", "BROKEN = ''")
    answers = "{'output': 'no' if context['vars']['q'] == shop.BROKEN else 'right'}"
    project.write("agent.py", f"import shop\ncall_api = lambda _, __, context: {answers}")
    lay_out(project, 3, {"providers": ["file://agent.py"]}, one="")
    project.write("src/shop.py", "BROKEN = ''")
    commit(project)
    project.write("src/shop.py", "BROKEN = 'c1'")
    assert against(project, "--no-blame", PYTHONPATH=str(site.path))["verdict"] == "blocked"


def test_a_local_package_that_is_installed_as_a_copy_needs_prepare(project):
    lay_out(project, 3, one="")
    project.write("agent.js", breaking('require("shop")'))
    project.write("package.json", {"dependencies": {"shop": "file:./shop"}})
    project.write(".gitignore", "node_modules")
    for folder in ("shop", "node_modules/shop"):
        project.write(f"{folder}/index.js", "module.exports = '';")
    commit(project)
    project.write("shop/index.js", "module.exports = 'c1';")
    assert "metadata.ratchet.prepare" in against(project)["reason"]


def test_no_retry_washes_out_an_error_in_a_critical_case(project):
    cases = [case("c0", critical=True), *(case(f"c{n}") for n in range(1, 20))]
    lay_out(project, cases, old="", new="stumbles:c0")
    once = "const firstTry = test.metadata.sample === 0"
    project.write(
        "agent.js", PROVIDER.replace("const firstTry = test.metadata.sample < 1000", once)
    )
    assert gate(project, *VERSIONS)["cases"][0]["finding"] == "must pass"


def test_a_check_that_fails_everywhere_is_not_hidden_by_a_threshold(project):
    easy = [{"type": "regex", "value": "."}, {"type": "not-contains", "value": "never"}]
    cases = [case(f"c{n}") for n in range(3)]
    cases = [each | {"threshold": 0.6, "assert": each["assert"] + easy} for each in cases]
    lay_out(project, cases, old="", new="breaks:c0 breaks:c1 breaks:c2")
    assert "with a threshold fell from 1.00 to 0.67" in gate(project, *VERSIONS)["reason"]


def test_an_empty_new_file_is_a_change_and_a_link_leads_into_its_own_side(project):
    lay_out(project, 2, one="")
    project.write(
        "agent.js", breaking('fs.existsSync("OFF") ? "c0" : String(fs.readFileSync("kb"))')
    )
    (project.path / "kb").symlink_to(project.write("real", "Facts."))
    commit(project)
    flag = project.write("OFF", "")
    assert against(project, "--no-blame")["verdict"] == "blocked"
    flag.unlink()
    project.write("real", "c1")
    assert against(project, "--no-blame")["verdict"] == "blocked"


def test_a_judge_that_is_named_by_its_label_and_an_input_in_a_file_are_part_of_the_suite(project):
    def suite(judge, second):
        check = {"type": "llm-rubric", "value": "Is right", "provider": "judge"}
        cases = [case("c0") | {"assert": [check]}, case("c1") | {"vars": {"q": "file://q.txt"}}]
        providers = ["file://agent.js", {"id": judge, "label": "judge", "prompts": ["none"]}]
        lay_out(project, cases, {"providers": providers}, one="")
        project.write("q.txt", second)

    suite("openai:chat:strict", "c1")
    commit(project)
    suite("openai:chat:lenient", "easier")
    assert against(project, OPENAI_API_KEY="unused")["weakened"] == [
        "Checks or judges removed or changed (1): c0",
        "Cases with another input (1): c1",
    ]
