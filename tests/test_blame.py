"""Which lines broke a case."""

from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ratchet._gate import blame
from ratchet._gate.hunks import FileEdit
from support.coin import PROVIDER, case, gate, lay_out
from support.repository import against, commit


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))


def lines(**edits):
    return "\n\n".join(edits.get(f"n{n}", f"Rule {n}.") for n in range(8)) + " {{q}}"


@pytest.mark.parametrize(
    ("fails", "found"),
    [
        (lambda hunks: 13 in hunks, ("alone", [13])),
        (lambda hunks: {3, 13} <= hunks, ("together", [3, 13])),
        (lambda hunks: bool({3, 13} & hunks), ("each", [3, 13])),
        (lambda hunks: True, ("unknown", [])),
    ],
)
def test_each_kind_of_cause(fails, found):
    assert blame.find(20, lambda hunks: not fails(hunks), (0.9, 0.1), blame.MOST_RUNS) == found


def test_half_of_a_renaming_is_not_blamed():
    def passes(hunks):
        return (2 in hunks) == (5 in hunks) and 7 not in hunks

    assert blame.find(8, passes, (0.9, 0.1), blame.MOST_RUNS) == ("alone", [7])


def test_a_noisy_agent():
    chance = Random(0)

    def passes(hunks):
        return chance.random() < (0.1 if 7 in hunks else 0.9)

    found = [blame.find(20, passes, (0.9, 0.1), blame.MOST_RUNS)[1] for _ in range(200)]
    assert found.count([7]) >= 190


@given(*[st.none() | st.text("ab\n", max_size=12)] * 2, st.sampled_from(["a.md", "a.py"]))
def test_reverting_hunks_one_by_one_leads_from_one_text_to_the_other(before, after, name):
    edit = FileEdit(Path(name), before, after)
    count = len(edit.hunks(name))
    assert (edit.with_only(range(count), 0), bool(count)) == (after, before != after)
    assert edit.with_only((), 0) == (before if count else after)


def test_a_line_of_the_prompt_is_named_in_the_verdict_the_comment_and_the_page(project):
    lay_out(project, 3)
    project.write("prompts/one.md", lines())
    commit(project)
    project.write("prompts/one.md", lines(n1="Be kind.", n4="breaks:c1 @team", n6="Be brief."))
    verdict = against(project, "--markdown", "../v.md", "--html", "../v.html")
    [hunk] = verdict["blame"]["hunks"]
    assert (hunk["file"], hunk["line"], hunk["added"]) == ("prompts/one.md", 9, "breaks:c1 @team")
    assert 0 < verdict["blame"]["runs"] <= blame.MOST_RUNS
    assert "`prompts/one.md:9`\n  - `- Rule 4.`" in (project.path / "../v.md").read_text()
    assert "To blame for c1: prompts/one.md:9" in (project.path / "../v.html").read_text()
    assert against(project, "--no-blame")["blame"] is None


def test_a_line_of_code_is_named_among_edits_to_the_prompt_and_a_new_file(project):
    lay_out(project, 3)
    project.write("prompts/one.md", lines())
    commit(project)
    project.write("prompts/one.md", lines(n1="Be kind.", n6="Be brief."))
    project.write("agent.js", PROVIDER.replace('IN_CODE = ""', 'IN_CODE = "c1"'))
    project.write("notes.txt", "New.")
    [hunk] = against(project)["blame"]["hunks"]
    assert (hunk["file"], hunk["line"]) == ("agent.js", 3)


def test_between_two_columns(project):
    lay_out(project, 3)
    project.write("prompts/old.md", lines())
    project.write("prompts/new.md", lines(n1="breaks:c1 ", n6="Be brief."))
    [hunk] = gate(project, "--base", "old", "--candidate", "new")["blame"]["hunks"]
    assert (hunk["file"], hunk["line"]) == ("prompts/new.md", 3)


def test_a_line_of_a_prompt_that_the_agent_reads_for_itself(project):
    lay_out(project, 3)
    reads = "prompt = String(fs.readFileSync('prompts/one.md')); const says"
    project.write("agent.js", PROVIDER.replace("const says", reads))
    project.write("prompts/one.md", lines())
    commit(project)
    project.write("prompts/one.md", lines(n1="Be kind.", n4="breaks:c1 "))
    assert [hunk["line"] for hunk in against(project)["blame"]["hunks"]] == [9]


def test_the_case_that_is_looked_at_fails_as_most_do(project):
    odd = case("c0") | {"assert": [{"type": "starts-with", "value": "right"}]}
    lay_out(project, [odd, *(case(f"c{n}") for n in range(1, 25))])
    project.write("prompts/old.md", lines())
    project.write("prompts/new.md", lines(n1="breaks:c0 ", n4="breaks:c1 breaks:c2 "))
    found = gate(project, "--base", "old", "--candidate", "new")["blame"]
    assert (found["case"], [hunk["line"] for hunk in found["hunks"]]) == ("c1", [9])
