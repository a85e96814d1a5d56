"""What goes into the report. test_report_browser.py opens it."""

import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ratchet._compare.comparison import compare
from ratchet._files import digest
from ratchet._report import comparing
from ratchet._report.axes import Axis
from ratchet._report.boards import boards
from ratchet._report.changes import change
from ratchet._report.grid import grid
from ratchet._results.read import read_results
from ratchet._revise import history
from ratchet._revise.proposal import Edit
from support.coin import alike, saved
from support.project import ROOT
from support.reviser import a_case, a_run


@pytest.mark.parametrize(
    ("columns", "headline"),
    [
        ({"a": alike("F"), "b": alike("P")}, "b passes more often than a"),
        ({"a": alike("P"), "b": alike("F")}, "b passes less often than a"),
        ({"a": alike("P", c0="F"), "b": alike("P")}, "No pass rate differs"),
        (
            {"a": alike("FF", 30), "b": alike("PF", 30), "c": alike("PP", 30)},
            "2 versions pass more often",
        ),
        ({"a": alike("PF", 30), "b": alike("PP", 30), "c": alike("FF", 30)}, "1 ahead, 1 behind"),
        ({"a": alike("F"), "b": alike("P", c0="E")}, "Incomplete: 1 run could not be graded"),
        ({"a": alike("F", 99), "b": alike("P", 99, c0="E")}, "b passes more often than a"),
        ({"a": alike("E")}, "Incomplete: 10 runs"),
        ({"a": alike("P", 1000, c0="F")}, "a passes 99%"),
        ({"a": {"x": "P"}, "b": {"y": "P"}}, "No two versions share a case"),
    ],
)
def test_the_conclusion(tmp_path, columns, headline):
    results = read_results([saved(tmp_path / "r.json", **columns)])
    page = comparing.html(compare(results), results)
    assert headline in page.partition("<h1>")[2].partition("</h1>")[0]


def test_the_grid_puts_what_got_worse_first_and_keeps_every_failure(tmp_path):
    old = {"fine": "PP", "hard": "FF", "fixed": "FF", "broke": "PP", "lost": "PP"}
    new = {"fine": "PP", "hard": "FF", "fixed": "PP", "broke": "PFPF", "lost": "PE", "new": "P"}
    results = read_results([saved(tmp_path / "r.json", old=old, new=new)])
    runs = {column.prompt: found for column, found in results.runs.items()}
    rows = grid(runs, {"new": "old"}).rows
    assert [(row.case.id, *(cell.state for cell in row.cells)) for row in rows] == [
        ("broke", "passed", "flaky"),
        ("lost", "passed", "invalid"),
        ("fixed", "failed", "passed"),
        ("hard", "failed", "failed"),
        ("fine", "passed", "passed"),
        ("new", "unrun", "passed"),
    ]
    assert [number for number, *_ in rows[0].cells[1].shown] == [2, 4, 1]
    assert grid(runs, {"new": "old"}, first=["hard"]).rows[0].case.id == "hard"


def test_a_case_that_the_base_never_ran_can_still_get_worse():
    late, fixed = a_case("late"), a_case("fixed")
    runs = {"a": [a_run(fixed, "no")], "b": [a_run(fixed), a_run(late)], "c": [a_run(late, "no")]}
    assert grid(runs, {"b": "a", "c": "b"}).rows[0].case == late


def revised(project, time, before, after, *edits, version=None, status="revised"):
    attempt = history.Attempt(
        time=time,
        parent="p.md",
        parent_sha256=digest(before),
        result_sha256=after and digest(after),
        version=version,
        status=status,
        rationale=time,
        edits=[Edit(old, new, f"{time}: {new or old}", []) for old, new in edits],
        reviser="m",
        tokens=None,
        cost=None,
    )
    history.record(project, attempt)


def reasons(found):
    return [
        (line.kind, "".join(text for text, _ in line.parts), edit.why)
        for line in found.lines
        for edit in line.edits
    ]


def test_each_changed_line_has_the_reason_of_the_revision_that_wrote_it(tmp_path):
    before, between, after = (
        "Be kind.\nGuess.\nAsk.\n",
        "Be kind.\nAsk.\n",
        "Be kind.\nAsk.\nCheck.\n",
    )
    revised(tmp_path, "1", before, between, ("Guess.", ""))
    revised(tmp_path, "2", between, after, ("", "Check."))
    revised(tmp_path, "3", "Another prompt.", "Another prompt.\nCheck.", ("", "Check."))
    revised(tmp_path, "4", between, after, ("", "Check."), status="dropped")
    assert not change(("a", "b"), "Unrelated.", "Unrelated.\nCheck.", tmp_path).attempts
    found = change(("a", "b"), before, after, tmp_path)
    assert reasons(found) == [("removed", "Guess.", "1: Guess."), ("added", "Check.", "2: Check.")]
    assert [attempt.rationale for attempt in found.attempts] == ["1", "2"]
    assert not change(("b", "a"), after, before, tmp_path).attempts


def test_a_revision_without_edits_is_known_by_its_text_not_its_name(tmp_path):
    revised(tmp_path, "1", "Old.\n", None, version="r1.md")
    (tmp_path / "r1.md").write_bytes(b"Old.\r\nLearned.\r\n")
    assert change(("a", "r1"), "Old.", "Old.\nLearned.", tmp_path).attempts
    assert not change(("a", "r1"), "Old.", "Old.\nOther.", tmp_path).attempts


def test_a_damaged_history_costs_only_the_reasons(tmp_path):
    (tmp_path / history.FOLDER).mkdir(parents=True)
    (tmp_path / history.FOLDER / "x.json").write_text("{")
    found = change(("a", "b"), "Refund within 30 days.", "Refund within 14 days.", tmp_path)
    assert "x.json" in found.problem
    assert [text for line in found.lines for text, new in line.parts if new] == ["30", "14"]


def test_boards_of_any_game():
    [square, rows, refused] = boards(
        {
            "moves": [{"board": "O...", "cell": 3, "mark": "X"}, "noise", {"board": "lunch"}],
            "end": {"board": [["a", None, 10], "b.c"]},
            "tried": {"board": "O...", "cell": 0, "mark": "X", "legal": False},
        }
    )
    assert (square.rows, square.move) == ([["O", ""], ["", "X"]], (1, 1))
    assert (rows.rows, rows.move) == ([["a", "", "10"], ["b", "", "c"]], None)
    assert (refused.rows[0][0], refused.caption) == ("O", "X 0 illegal")


@pytest.mark.parametrize("board", ["", "x", None, 7, [], ["ab", "c"], [[], []], ["x" * 20] * 20])
def test_what_is_no_board_is_left_alone(board):
    assert boards({"item": {"board": board}}) == []


@given(st.lists(st.integers(-(10**9), 10**9)), st.sampled_from([1, 1e-7]))
def test_an_axis_holds_its_figures_on_a_few_distinct_ticks(counts, unit):
    values = [count * unit for count in counts]
    axis = Axis.around(values)
    assert all(0 <= axis.place(value) <= 100 for value in [0, *values])
    assert 2 <= len({name for _, name in axis.ticks}) == len(axis.ticks) <= 7


def test_the_same_results_give_the_same_page(tmp_path, monkeypatch):
    results = read_results([saved(tmp_path / "r.json", a=alike("F"))])
    page = comparing.html(compare(results), results)
    monkeypatch.setattr("time.time", lambda: 0)
    assert comparing.html(compare(results), results) == page


@pytest.mark.parametrize("name", ["first.json", "folder.html", "first.json/report.html"])
def test_a_bad_place_for_the_page_is_refused_and_no_results_are_lost(project, name):
    results = saved(project.path / "first.json", a=alike("P")).read_bytes()
    (project.path / "folder.html").mkdir()
    done = project.ratchet("compare", "--html", name, "first.json")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "--html" in done.stderr
    assert (project.path / "first.json").read_bytes() == results


def test_the_wheel_holds_the_templates(tmp_path):
    build = [sys.executable, "-m", "uv", "build", "--quiet", "--wheel", "-o", tmp_path, ROOT]
    subprocess.run(build, check=True)
    [wheel] = tmp_path.glob("*.whl")
    templates = (ROOT / "src/ratchet/_report/templates").iterdir()
    wanted = {path.relative_to(ROOT / "src").as_posix() for path in templates}
    assert wanted <= set(zipfile.ZipFile(wheel).namelist())


def test_the_runs_behind_a_verdict_stay_out_of_its_json(project):
    saved(project.path / "r.json", a=alike("P"), b=alike("P"))
    verdict = project.report(
        "gate", "r.json", "--base", "a", "--candidate", "b", "--html", "r.html"
    )
    assert verdict["verdict"] == "pass"
    assert "match" not in verdict
    assert "<h1>Pass</h1>" in (project.path / "r.html").read_text()
