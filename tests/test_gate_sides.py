"""The change reaches the candidate and not the base, or the gate says that it cannot tell."""

import shlex
import sys

import pytest

from ratchet._errors import InputError
from ratchet._runner.dependencies import changed_dependencies
from ratchet._runner.settings import ProjectSettings
from support.coin import PROVIDER, calls, case, gate, lay_out
from support.project import Project
from support.repository import against, commit, settings

VERSIONS = ("--base", "old", "--candidate", "new")
READS = """module.exports = class {
  id = () => "reader";
  callApi = async () => ({ output: String(require("fs").readFileSync(%s)) });
};"""
SERVER = """
import os
from http.server import BaseHTTPRequestHandler, HTTPServer

class Agent(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"%s")

HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Agent).serve_forever()
"""


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    return tmp_path / "calls"


@pytest.mark.parametrize("built", ["provider", "index"])
def test_what_is_built_needs_prepare(project, built):
    provider = "file://dist/agent.js" if built == "provider" else "file://agent.js"
    config, build = {"providers": [provider]}, "mkdir -p dist && cp src/* dist"

    def change(answer):
        project.write("src/index", answer)
        project.write("src/agent.js", READS.replace('require("fs").readFileSync(%s)', repr(answer)))
        project.run("sh", "-c", build)

    lay_out(project, 3, config, one="")
    project.write("agent.js", READS % '"dist/index"')
    project.write(".gitignore", "dist")
    change("right")
    commit(project)
    change("wrong")
    verdict = against(project)
    assert (verdict["verdict"], verdict["settle"]) == ("inconclusive", None)
    assert "metadata.ratchet.prepare" in verdict["reason"]
    assert verdict["runs"] < 8

    lay_out(project, 3, config | settings(prepare=build), one="")
    project.write("agent.js", READS % '"dist/index"')
    assert against(project, "--no-blame")["verdict"] == "blocked"
    assert (project.path / "dist/index").read_text() == "wrong"


def test_a_change_cannot_leave_its_own_build_stale(project):
    lay_out(project, 1, settings(prepare="mkdir -p dist"), one="")
    commit(project)
    lay_out(project, 1, one="")
    assert against(project)["weakened"] == ["The command `prepare` is removed or changed"]


def test_ignored_files_need_a_setting_only_if_they_are_used_and_a_change_cannot_share_them(project):
    lay_out(project, 3, one="")
    project.write(".gitignore", "data\nunused\n.env")
    for name in ("data/answer", "unused/answer", ".env"):
        project.write(name, "right")
    project.write("agent.js", READS % '"data/answer"')
    commit(project)
    lay_out(project, 3, settings(shared=["data/"]), one="Be kind.")
    project.write("agent.js", READS % '"data/answer"')
    assert "uses data/ from" in against(project)["reason"]
    assert against(project, "--shared", "data/")["verdict"] == "pass"
    commit(project)
    project.write("prompts/one.md", "Be kinder.")
    assert against(project)["verdict"] == "pass"


def test_a_new_dependency_needs_prepare(project):
    install = "mkdir -p node_modules/dep && cp vendor/$(grep -o 'v[12]' package.json) " + (
        "node_modules/dep/index.js  # As npm install would."
    )
    lay_out(project, 3, one="")
    project.write("agent.js", PROVIDER.replace('IN_CODE = ""', 'IN_CODE = require("dep")'))
    project.write(".gitignore", "node_modules")
    project.write("vendor/v1", "module.exports = '';")
    project.write("vendor/v2", "module.exports = 'c1';")
    project.write("package.json", {"dependencies": {"dep": "v1"}})
    commit(project)
    project.write("package.json", {"dependencies": {"dep": "v2"}})
    project.run("sh", "-c", install)
    verdict = against(project)
    assert (verdict["verdict"], verdict["runs"]) == ("inconclusive", 0)
    assert "metadata.ratchet.prepare" in verdict["reason"]
    assert against(project, "--prepare", install)["verdict"] == "blocked"
    assert "c1" in (project.path / "node_modules/dep/index.js").read_text()


def test_only_a_list_of_dependencies_is_one(project):
    for side, rule, pin in (("a", "E", "1"), ("b", "F", "1"), ("c", "E", "2")):
        text = f"[project]\ndependencies = ['x=={pin}']\n[tool.ruff]\nselect = ['{rule}']"
        project.write(f"{side}/pyproject.toml", text)
    a, b, c = (project.path / side for side in "abc")
    assert changed_dependencies(a, b, ["pyproject.toml"]) == []
    project.write("d/pyproject.toml", "[tool.ruff]")
    assert changed_dependencies(project.path, project.path / "d", ["pyproject.toml"]) == []
    assert changed_dependencies(a, c, ["pyproject.toml", "x.py"]) == ["pyproject.toml"]


def test_a_server_in_the_repository_needs_serve(project):
    def lay_out_with(url, answer, **more):
        provider = {"id": url, "config": {"method": "POST", "body": {"q": "{{prompt}}"}}}
        lay_out(project, 3, {"providers": [provider], **more}, one="")
        project.write("server.py", SERVER % answer)

    lay_out_with("http://127.0.0.1:{{env.PORT}}", "right")
    commit(project)
    lay_out_with("http://127.0.0.1:{{env.PORT}}", "wrong")
    verdict = against(project, PORT="1")
    assert (verdict["verdict"], verdict["runs"]) == ("inconclusive", 0)
    assert "metadata.ratchet.serve" in verdict["reason"]

    serve = settings(serve=f"{shlex.quote(sys.executable)} server.py")
    lay_out_with("http://127.0.0.1:{{env.PORT}}", "wrong", **serve)
    verdict = against(project, "--no-blame")
    assert (verdict["verdict"], verdict["base"]["totals"]["failed"]) == ("blocked", 0)


def test_a_provider_that_calls_a_local_server_does_not_hide_a_change_to_it(project):
    lay_out(project, 3, one="")
    project.write("agent.js", PROVIDER + "// It would fetch http://localhost:8000/chat.")
    project.write("server.py", "good")
    commit(project)
    project.write("server.py", "bad")
    assert "never reads server.py" in against(project)["reason"]


def test_a_full_path_does_not_lead_the_base_to_the_change(project):
    lay_out(project, 3, one="")
    project.write("agent.js", READS % "process.env.ANSWERS")
    project.write(".gitignore", ".env")
    project.write(".env", f"ANSWERS={project.write('answer', 'right')}")
    commit(project)
    project.write("answer", "wrong")
    assert "Use a relative path" in against(project)["reason"]


def test_a_stopped_gate_outlasts_the_agents_own_log_but_not_a_new_data_file(project, log):
    logs = 'fs.appendFileSync("turns.txt", "x"); const says'
    harms = 'fs.existsSync("kb.txt") && prompt.startsWith("new") || says("breaks")'
    lay_out(project, 20, old="", new="")
    project.write("agent.js", PROVIDER.replace("const says", logs).replace('says("breaks")', harms))
    project.write("turns.txt", "x")
    commit(project)
    for budget in (20, 39):
        assert gate(project, *VERSIONS, "--max-runs", str(budget))["verdict"] == "inconclusive"
        assert len(calls(log)) == budget
    project.write("kb.txt", "harm")
    verdict = gate(project, *VERSIONS)
    assert (verdict["verdict"], verdict["candidate"]["totals"]["passed"]) == ("blocked", 0)


def test_a_providers_own_promptfoo_is_told_not_to_cache(project):
    """An older promptfoo, which a provider may require, obeys only this variable."""
    check = {"type": "equals", "value": "false"}
    lay_out(project, [case("c0") | {"assert": [check]}], old="", new="")
    says = READS.replace('require("fs").readFileSync(%s)', "process.env.PROMPTFOO_CACHE_ENABLED")
    project.write("agent.js", says)
    assert gate(project, *VERSIONS)["verdict"] == "pass"


def test_a_column_that_the_change_cannot_reach_is_not_run(tmp_path):
    project = Project(tmp_path / ("a-path-as-long-as-a-secret" * 3))
    models = {"providers": ["echo"], "prompts": ["right {{q}}"]}
    lay_out(project, 3, models)
    commit(project)
    project.write("notes.md", "Nothing can read this.")
    assert against(project)["reason"].startswith("Nothing that a run depends on")
    lay_out(project, 4, models)
    assert against(project)["runs"] == 1  # The new case.


@pytest.mark.parametrize("given", [{"prepar": "x"}, {"margin": "2"}, {"shared": "data"}, []])
def test_a_wrong_setting_is_named(project, given):
    with pytest.raises(InputError, match=r"metadata\.ratchet"):
        ProjectSettings.of(given, project.path)


def test_a_base_that_lacks_an_uncommitted_file_clears_nothing(project):
    lay_out(project, 3, one="")
    project.write("agent.js", PROVIDER.replace("const says", 'fs.statSync("kb"); const says'))
    commit(project)
    project.write("kb", "Never committed.")
    project.write("prompts/one.md", "breaks:c1 {{q}}")
    assert "The base crashed in every run" in against(project)["reason"]


def test_a_setting_that_the_loaded_suite_does_not_show_reaches_every_column(project):
    lay_out(project, 3, {"evaluateOptions": {"timeoutMs": 60_000}}, one="")
    commit(project)
    lay_out(project, 3, {"evaluateOptions": {"timeoutMs": 1}}, one="")
    assert against(project, "--no-blame", PAUSE="30")["verdict"] == "blocked"


def test_a_prompt_that_another_providers_code_reads_reaches_that_provider(project):
    prompts = [{"id": f"file://{name}.md", "label": name} for name in "ab"]
    providers = [{"id": "file://agent.js", "prompts": ["a"]}, {"id": "echo", "prompts": ["b"]}]
    lay_out(project, 2, {"prompts": prompts, "providers": providers})
    project.write("agent.js", PROVIDER.replace('""', 'String(fs.readFileSync("b.md")).trim()', 1))
    project.write("a.md", "Be kind.")
    project.write("b.md", "right")
    commit(project)
    project.write("b.md", "c1")
    assert against(project, "--candidate", "a", "--no-blame")["verdict"] == "blocked"


def test_each_side_imports_its_own_source_in_the_agents_own_environment(project):
    project.run(sys.executable, "-m", "venv", "--without-pip", "env")
    site = Project(next(project.path.glob("env/lib/*/site-packages")))  # As `pip install -e` does.
    site.write("shop-1.dist-info/direct_url.json", {"url": project.path.as_uri()})
    site.write("shop.pth", str(project.path / "src"))
    provider = {"id": "file://agent.py", "config": {"pythonExecutable": "env/bin/python"}}
    lay_out(project, 3, {"providers": [provider]}, one="")
    project.write(".gitignore", "env")
    project.write("agent.py", "import shop\ncall_api = lambda *_: {'output': shop.ANSWER}")
    project.write("src/shop.py", "ANSWER = 'right'")
    commit(project)
    project.write("src/shop.py", "ANSWER = 'mistaken'")
    assert against(project, "--no-blame")["verdict"] == "blocked"


def test_a_file_that_a_person_edits_during_a_gate_is_not_taken_for_the_agents_log(project, log):
    edits_once = 'if (count === 10) fs.writeFileSync("kb.txt", "harm"); const says'
    lay_out(project, 20, old="", new="")
    project.write("agent.js", PROVIDER.replace("const says", edits_once))
    project.write("kb.txt", "fine")
    gate(project, *VERSIONS, "--max-runs", "20")
    assert (gate(project, *VERSIONS)["runs"], len(calls(log))) == (40, 60)
