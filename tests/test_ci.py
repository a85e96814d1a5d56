import re
import shutil
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from support import shop
from support.github import ACTION, GitHub
from support.project import ROOT, Project

WORKFLOWS = sorted(ROOT.glob(".github/*/*.yml"))
MARKUP = "@team <img src=x> ``` `tick` [link](http://example.com) $x^2$ =1+1 ::error::no"
QUEUED = {"github.base_ref": "", "github.event.pull_request.number": ""}
BRANCH = "main$(touch${IFS}ran)"


@pytest.fixture
def github(tmp_path):
    with GitHub(tmp_path) as running:
        yield running


def _open_pull_request(project, base="main"):
    shop.commit(project)
    shop.git(project, "update-ref", f"refs/remotes/origin/{base}", "HEAD")


def _live_text(markdown):
    """What GitHub would render as more than code, and the kinds of element in it."""
    tokens = MarkdownIt().parse(markdown)
    parts = [part for token in tokens for part in (token, *(token.children or ()))]
    return " ".join(part.content for part in parts if part.type == "text"), {p.type for p in parts}


def test_a_pull_request_is_blocked_then_passes_in_one_comment(project, github):
    cases = f'id,message,equals\n"{MARKUP}","Returns {MARKUP}",Returns: {MARKUP}\nb,Hi,Hi\n'
    shop.set_up(project, prompt=f"Returns: {MARKUP}\n", cases=cases)
    _open_pull_request(project, BRANCH)
    github.context["github.base_ref"] = BRANCH
    forged = {"id": 0, "user": {"type": "User"}, "body": "<!-- ratchet-gate: ratchet-report -->\n"}
    github.comments += [dict(forged) for _ in range(150)]

    project.write("shop/support.md", f"Returns are gone. {MARKUP}\n")
    assert not github.run("examples/gate.yml", "gate", project)

    [comment] = github.comments[150:]
    assert "## Ratchet gate: blocked" in github.summary
    assert github.summary in comment["body"]
    assert "[Download the report](https://example.com/1)" in comment["body"]
    assert "blocked" in (github.artifacts / "ratchet-report/report.html").read_text().lower()
    text, kinds = _live_text(github.summary)
    assert f"Returns are gone. {MARKUP}" in github.summary
    assert not re.search(r"[@<`$=\[]", text)
    assert not kinds & {"html_inline", "html_block", "link_open", "image", "fence"}
    guarded = re.fullmatch(r"[\d.]+\n::stop-commands::(\w+)\n(.*)::\1::\n", github.log, re.DOTALL)
    assert MARKUP in guarded[2]

    project.write("shop/support.md", f"Be kind.\nReturns: {MARKUP}\n")
    assert github.run("examples/gate.yml", "gate", project), github.log

    assert github.comments == [*[forged] * 150, comment]
    assert "## Ratchet gate: pass" in comment["body"]
    assert not list(project.path.rglob("ran"))
    [(key, folder)] = github.caches  # Saved by the blocked job, and restored by the next.
    assert Path(folder).name in key
    assert Path(folder, "node_modules/promptfoo").is_dir()


def test_the_agent_keeps_its_own_packages(project, github):
    for name in ("openai", "numpy"):
        (github.packages / f"{name}.py").write_text("__version__ = '1.0'")
    shop.set_up(project, cases="message,equals\nHi,1.0 1.0\nHo,1.0 1.0\n")
    project.write(
        "shop/support.py",
        "import numpy, openai\n"
        "def answer(message, instructions): return f'{openai.__version__} {numpy.__version__}'",
    )
    _open_pull_request(project)
    project.write("shop/support.md", "Be kind.")
    before = sorted(github.agent.rglob("*"))

    assert github.run("examples/gate.yml", "gate", project), github.log
    assert sorted(p for p in github.agent.rglob("*") if "__pycache__" not in p.parts) == before


def test_each_side_imports_its_own_copy_of_what_the_agent_installed_from_the_repository(
    project, github
):
    shop.set_up(project)
    project.write("shop/support.py", "from desk import answer")
    project.write("libs/desk.py", shop.AGENT)
    (github.packages / "editable.pth").write_text(str(project.path / "libs"))
    _open_pull_request(project)
    project.write(
        "libs/desk.py",
        shop.AGENT.replace("    topic", "    if 'Ret' in message: return ''\n    topic"),
    )

    assert not github.run("examples/gate.yml", "gate", project)
    assert "## Ratchet gate: blocked" in github.summary


def test_a_merge_queue_is_judged_against_its_branch_and_gets_no_comment(project, github):
    shop.set_up(project)
    _open_pull_request(project, "release/1")
    project.write("shop/support.md", "Delivery is free.")
    shop.commit(project)
    project.write("notes.txt", "A harmless change, queued behind a harmful one.")
    shop.commit(project)
    github.context |= QUEUED | {"github.event.merge_group.base_ref": "refs/heads/release/1"}

    assert not github.run("examples/gate.yml", "gate", project)
    assert "## Ratchet gate: blocked" in github.summary
    assert not github.comments


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_no_filter_leaves_a_required_check_pending(path):
    assert yaml.load(path.read_text(), yaml.BaseLoader)["on"] == ["pull_request", "merge_group"]


def test_a_fork_without_keys_is_inconclusive_even_if_nothing_changed(project, github):
    shop.set_up(project)
    _open_pull_request(project)
    assert github.run("examples/gate.yml", "gate", project)

    fork = {"secrets.OPENAI_API_KEY": "", "github.token": "reader"}
    assert not github.run("examples/gate.yml", "gate", project, **fork)
    assert "## Ratchet gate: inconclusive" in github.summary
    assert "OPENAI_API_KEY" in github.summary
    assert "::warning::No comment was posted" in github.log


def test_an_error_replaces_an_earlier_pass_and_a_later_base_is_not_held_against_it(project, github):
    shop.set_up(project)
    shop.commit(project)
    project.write("shop/support.md", "Merged by someone else since.")
    _open_pull_request(project)
    shop.git(project, "reset", "--hard", "HEAD^")
    assert github.run("examples/gate.yml", "gate", project)
    assert "Nothing that a run depends on has changed" in github.summary

    shutil.rmtree(project.path / "evals")
    assert not github.run("examples/gate.yml", "gate", project)
    [comment] = github.comments
    assert "inconclusive" in comment["body"]
    assert "There is no config" in comment["body"]


def test_a_matrix_is_merged_and_a_missing_part_is_inconclusive(project, github, tmp_path):
    shop.set_up(project)
    _open_pull_request(project)
    github.context |= QUEUED | {"github.event.merge_group.base_ref": "refs/heads/main"}
    assert github.run("examples/matrix.yml", "base", project)
    assert github.run("examples/matrix.yml", "gate", project, **github.outputs)
    assert not github.summary  # The prompt is the same, so the job is skipped.

    project.write("shop/support.md", shop.PROMPT + "Be kind.\n")
    assert github.run("examples/matrix.yml", "base", project)
    github.context |= github.outputs
    for index, cases in enumerate(["0:1", "1:"]):
        part = {"matrix.cases": cases, "strategy.job-index": str(index)}
        assert github.run("examples/matrix.yml", "run", project, **part), github.log

    assert github.run("examples/matrix.yml", "gate", Project(tmp_path / "all")), github.log
    assert "6 passed" in github.summary

    shutil.rmtree(github.artifacts / "part-1")
    assert not github.run("examples/matrix.yml", "gate", Project(tmp_path / "some"))
    assert "Rows are missing for 1 case" in github.summary


def test_this_repository_blocks_a_lost_lesson_on_the_stand_in(suite, github):
    _open_pull_request(suite)
    lost = (suite.path / "agents/refund/instructions/baseline.md").read_text()
    suite.write("agents/refund/instructions/r1.md", lost)

    assert not github.run("workflows/gate.yml", "gate", suite)
    assert "## Ratchet gate: blocked" in github.summary
    assert "not an LLM" in github.summary


def test_no_expression_is_pasted_into_a_shell():
    jobs = [job for path in WORKFLOWS for job in yaml.safe_load(path.read_text())["jobs"].values()]
    scripts = [step.get("run", "") for job in (*jobs, ACTION["runs"]) for step in job["steps"]]
    assert any(scripts)
    assert not any("${{" in script for script in scripts)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflows_pass_actionlint():
    done = Project(ROOT).run("actionlint", *WORKFLOWS)
    assert done.returncode == 0, done.stdout
