import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from ratchet._agent.steps import ModelStep, ToolStep, Transcript
from ratchet._compare import text
from ratchet._compare.comparison import compare
from ratchet._errors import InputError
from ratchet._models.interface import Usage
from ratchet._results.read import read_results
from ratchet._results.rows import read_case
from support.coin import alike, saved

OLDER = sorted(Path(__file__).with_name("results").glob("promptfoo-*.json"))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "r.json"


def edited(path, change, name="edited.json"):
    content = json.loads(path.read_text())
    for row in content["results"]["results"]:
        change(row)
    path.with_name(name).write_text(json.dumps(content))
    return path.with_name(name)


def test_cases_are_sorted_by_what_happened_to_them(file):
    old = {"fixed": "FF", "broke": "PP", "flaky": "PP", "hard": "FF", "easy": "PP"}
    new = {"fixed": "PP", "broke": "FF", "flaky": "PF", "hard": "FF", "easy": "PP"}
    report = compare(read_results([saved(file, old=old, new=new, cost={"old": 1, "new": 3})]))
    base, version = report.versions
    assert (version.difference.fixed, version.difference.broke) == (["fixed"], ["broke"])
    assert (version.flaky, version.always_fail) == (["flaky"], ["broke", "hard"])
    assert (version.pass_rate.estimate, version.repeats, version.pass_all_repeats) == (0.5, 2, 0.4)
    assert version.difference.pass_rate.estimate == pytest.approx(-0.1)
    assert (version.difference.cost.estimate, base.difference) == (2, None)
    assert "within noise" in text.render(report)


def test_a_real_difference_is_not_called_noise_and_the_base_can_be_named(file):
    results = read_results([saved(file, old=alike("F", 20), new=alike("P", 20))])
    report = compare(results, base="new")
    assert report.versions[0].difference.pass_rate.estimate == -1
    assert "noise" not in text.render(report)


def test_the_oldest_version_is_the_base(file):
    names = ["p/support.md", "p/support.r2.md", "p/support.r10.md"]
    saved(file, **{name: alike("P") for name in reversed(names)})
    assert [version.label for version in compare(read_results([file])).versions] == names


def test_errors_never_make_a_perfect_score(file):
    saved(file, old=alike("P", c8="F", c9="F"), new=alike("E") | alike("P", 5))
    page = text.render(compare(read_results([file])))
    assert "new passes 50%" in page
    assert "100%" not in page
    assert "Invalid in new (c5, c6, c7, c8, c9): down" in page


def test_files_merge_and_a_run_counts_once(file):
    saved(file, old=alike("P", 3))
    other = saved(file.with_name("2.json"), old={"c0": "F", "c7": "P"})

    def replay(row):
        row["id"] += "again"
        row["response"]["cached"] = True

    [version] = compare(read_results([edited(file, replay), file, other, file])).versions
    assert (version.totals.passed, version.totals.failed) == (4, 1)


def test_the_measures_by_scenario_with_cost_as_a_range(file, project):
    usage = Usage(input=10, cache_read=90, output=5)
    model = ModelStep(start=0, text="", stop="done", usage=usage, cost=1, cost_margin=0.25)
    tool = ToolStep(start=1, seconds=2, name="look", role="read", arguments={})
    output = Transcript("", "m", {}, [model, tool, replace(tool, role="write")]).to_json()
    scenarios = {f"c{n}": {"scenario": name} for n, name in enumerate(["refund", "refund", "swap"])}
    saved(file, old=alike("P", 3, c0="F"), metadata=scenarios)
    file = edited(file, lambda row: row["response"].update(output=output))

    page = project.ratchet("compare", str(file), "--by", "scenario").stdout
    rows = [" ".join(line.split()) for line in page.splitlines()]
    assert rows[-4].endswith("Steps Tools Read Write Tokens Cached Time Cost")
    assert rows[-3] == "refund old 1 1 0 2 4 2 2 210 180 6.00 s $2.00-$2.50"
    with pytest.raises(InputError, match="The cases have: id, scenario"):
        compare(read_results([file]), by="scenery")


def test_scores_and_each_check_are_shown_with_every_case_weighing_the_same(file, project):
    def judged(row):
        scores = [0.9] if row["promptIdx"] == 0 else {"a": [0.4, 1], "b": [0.5]}.get(name(row), [])
        row["gradingResult"]["componentResults"] += [
            {"pass": score > 0.45, "score": score, "assertion": {"metric": "tone"}}
            for score in scores
        ]

    def name(row):
        return row["testCase"]["metadata"]["id"]

    saved(file, old={"a": "P", "b": "P"}, new={"a": "FFF", "b": "PE"})
    file = edited(file, judged)
    [group] = project.report("compare", str(file))["groups"]
    old, new = group["versions"]
    assert (old["score"], new["score"]) == pytest.approx((0.95, (1.4 / 3 + 0.375) / 2))
    assert new["checks"] == {
        "answer": {"cases": 2, "pass_rate": 0.25, "score": 0.25},
        "tone": {"cases": 2, "pass_rate": 0.25, "score": pytest.approx(0.475)},
    }
    page = text.render(compare(read_results([file])))
    assert "mean score 0.95" in page
    assert page.splitlines()[-1].split() == ["tone", "100%,", "0.90", "25%,", "0.47"]


def test_a_crash_scores_nothing_and_passes_no_check(file):
    def crash(row):
        if row["error"]:
            row.update(error="The agent crashed: boom", gradingResult=None)

    saved(file, old=alike("P", 3, c3="E"))
    [version] = compare(read_results([edited(file, crash)])).versions
    assert (version.totals.failed, version.score) == (1, 0.75)
    assert {name: check.pass_rate for name, check in version.checks.items()} == {"answer": 0.75}


def test_one_provider_listed_twice_is_two_columns(file):
    content = json.loads(saved(file, old=alike("P"), new=alike("F")).read_text())
    content["results"]["prompts"][1] = content["results"]["prompts"][0]
    file.write_text(json.dumps(content))
    found = [(v.label, v.totals.passed) for v in compare(read_results([file])).versions]
    assert found == [("coin", 10), ("coin (2)", 0)]


@pytest.mark.parametrize("path", OLDER, ids=lambda path: path.stem)
def test_counts_are_promptfoos_own_but_for_a_check_that_cannot_run(path):
    """In each column one check throws on the reply, and one would on any reply."""
    columns = json.loads(path.read_text())["results"]["prompts"]
    results = read_results([path])
    for column, runs in zip(columns, results.runs.values(), strict=True):
        own = column["metrics"]
        assert Counter(run.status for run in runs) == {
            "passed": own["testPassCount"],
            "failed": own["testFailCount"] - 1,
            "invalid": own["testErrorCount"] + 1,
        }
    labels = [version.label for version in compare(results).versions]
    assert labels == ["same@mine", "other@mine", "same@second", "other@second"]


def test_cases_keep_their_ids_from_one_promptfoo_to_the_next():
    assert len(OLDER) > 1
    ids = [{r.case.id for runs in read_results([p]).runs.values() for r in runs} for p in OLDER]
    assert all(found == ids[0] for found in ids)


def test_cases_that_share_a_metadata_input_are_told_apart_by_their_vars():
    one, other = (read_case({"vars": {"q": q}, "metadata": {"input": "voice"}}, "") for q in "ab")
    assert one.id != other.id


def test_the_same_runs_with_other_grades_are_two_columns_in_either_order(tmp_path):
    first = saved(tmp_path / "a.json", one={"c0": "P"})
    (second := tmp_path / "b.json").write_text(first.read_text().replace("true", "false"))
    for files in ([first, second], [second, first]):
        assert sorted(run.status for [run] in read_results(files).runs.values()) == [
            "failed",
            "passed",
        ]


def test_results_of_an_older_promptfoo_are_refused_as_such(tmp_path):
    (path := tmp_path / "old.json").write_text('{"results": {"version": 2, "table": {}}}')
    with pytest.raises(InputError, match="too old"):
        read_results([path])
