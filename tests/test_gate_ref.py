"""`ratchet gate --base-ref`, in real git repositories."""

import pytest

from support import shop
from support.coin import PROVIDER, calls, case, gate, lay_out
from support.project import Project
from support.repository import commit


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPTFOO_CONFIG_DIR", str(tmp_path / "home"))
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    return tmp_path / "calls"


def test_a_ref_with_an_edited_prompt(project, log):
    nameless = {"vars": {"q": "x"}, "assert": case("")["assert"]}
    settings = {"metadata": {"ratchet": {"ignore": ["README.md"]}}}
    lay_out(project, [case("c0"), case("c1"), case("c2"), nameless], settings, support="")
    commit(project)
    project.write("README.md", "Hello")
    assert (gate(project, "--base-ref", "HEAD")["verdict"], calls(log)) == ("pass", [])

    lay_out(project, [case("c0"), case("c1"), case("c2"), nameless], support="breaks:c1")
    status = project.run("git", "status", "--porcelain").stdout
    verdict = gate(project, "--base-ref", "HEAD")
    assert (verdict["verdict"], verdict["cases"][0]["id"]) == ("blocked", "c1")
    assert project.run("git", "status", "--porcelain").stdout == status


def test_a_ref_runs_its_own_code_under_every_version_as_any_may_be_in_use(project):
    lay_out(project, 3, baseline="", r1="breaks:c2")
    commit(project)
    project.write("agent.js", PROVIDER.replace('IN_CODE = ""', 'IN_CODE = "c2"'))
    verdict = gate(project, "--base-ref", "HEAD")
    assert (verdict["verdict"], verdict["cases"][0]["id"]) == ("blocked", "c2")
    assert verdict["candidate"]["label"] == "prompts/baseline.md"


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


READS = """module.exports = class {
  id = () => "reader";
  callApi = async () => ({ output: String(require("fs").readFileSync("%s")) });
};"""


def test_only_the_refs_own_ignore_skips_a_file(project):
    lay_out(project, 1, one="")
    project.write("agent.js", READS % "kb/README.md")
    project.write("kb/README.md", "right")
    commit(project)
    project.write("kb/README.md", "gutted")
    assert gate(project, "--base-ref", "HEAD")["verdict"] == "blocked"
    lay_out(project, 1, {"metadata": {"ratchet": {"ignore": ["*"]}}}, one="")
    project.write("agent.js", READS % "kb/README.md")
    assert gate(project, "--base-ref", "HEAD")["verdict"] == "blocked"


def test_the_base_has_its_submodules(project):
    inner = Project(project.path / "kb")
    inner.write("answer", "right")
    commit(inner)
    lay_out(project, 3, one="")
    reads = 'fs.existsSync("kb/answer") ? "" : vars.q'
    project.write(
        "agent.js", PROVIDER.replace("vars.q === BROKEN_IN_CODE", f"vars.q === ({reads})")
    )
    commit(project)
    project.write("prompts/one.md", "breaks:c1 {{q}}")
    assert gate(project, "--base-ref", "HEAD")["verdict"] == "blocked"


def test_the_base_has_a_submodule_at_the_commit_that_the_ref_names(project):
    inner = Project(project.path / "kb")
    inner.write("answer", "then")
    commit(inner)
    lay_out(project, 3, one="")
    reads = 'fs.readFileSync("kb/answer", "utf8") === "then" ? "" : vars.q'
    project.write(
        "agent.js", PROVIDER.replace("vars.q === BROKEN_IN_CODE", f"vars.q === ({reads})")
    )
    commit(project)
    inner.write("answer", "now")
    commit(inner)
    assert gate(project, "--base-ref", "HEAD")["verdict"] == "blocked"


def test_a_branch_is_compared_with_where_it_left_the_ref_even_in_a_hook(project):
    lay_out(project, 3, one="breaks:c1")
    commit(project)
    lay_out(project, 3, one="")
    commit(project)
    shop.git(project, "branch", "ahead")
    shop.git(project, "reset", "--hard", "HEAD^")
    lay_out(project, 3, one="breaks:c1 Be kind.")
    assert gate(project, "--base-ref", "ahead")["verdict"] == "pass"
    below, config = Project(project.path / "below"), ("-c", "../promptfooconfig.yaml")
    assert gate(below, *config, "--base-ref", "ahead", GIT_DIR=".git")["verdict"] == "pass"


def test_a_refusal_of_gits_gives_gits_own_reason(project):
    lay_out(project, 1, one="")
    commit(project)
    strict = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_NOSYSTEM": "1"}
    done = project.ratchet("gate", "--base-ref", "HEAD", GIT_CONFIG_GLOBAL="/dev/null", **strict)
    assert (done.returncode, "dubious ownership" in done.stderr) == (2, True)


def test_a_file_that_the_prompt_includes_is_gated(project):
    lay_out(project, 2, {"providers": ["echo"], "prompts": ["file://one.j2"]})
    project.write("one.j2", '{% include "AGENTS.md" %} {{q}}')
    project.write("AGENTS.md", "right")
    commit(project)
    project.write("AGENTS.md", "gutted")
    assert gate(project, "--base-ref", "HEAD")["verdict"] == "blocked"
