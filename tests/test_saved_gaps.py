"""Results that promptfoo really saved, with parts stripped or shards lost."""

import pytest

from ratchet import InputError
from ratchet._gate.saved import gate_saved
from ratchet._gate.verdict import Policy
from ratchet._results.read import read_results

IN_A_FILE = ["file://tests.yaml"]
BASICS = {
    "prompts": [{"label": label, "raw": f"{label} {{{{q}}}}"} for label in ("old", "new")],
    "providers": ["echo"],
    "defaultTest": {"assert": [{"type": "contains", "value": " "}]},
}


@pytest.fixture
def evaluate(project):
    def saved(config, *arguments, out="out.json", **variables):
        project.write("promptfooconfig.yaml", BASICS | config)
        done = project.promptfoo("eval", "--no-table", *arguments, "-o", out, **variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return project.path / out

    return saved


def verdict(*files):
    return gate_saved(files, ("old", "new"), Policy(), [], [])


@pytest.mark.parametrize(
    ("part", "out"),
    [("TEST_VARS", "a.json"), ("METADATA", "a.jsonl"), ("GRADING_RESULT", "a.json")],
)
def test_stripped_results_are_refused_by_name(evaluate, part, out):
    setting = f"PROMPTFOO_STRIP_{part}"
    tests = [{"vars": {"q": "a"}, "metadata": {"critical": True}}, {"vars": {"q": "b"}}]
    with pytest.raises(InputError, match=f"saved with {setting}"):
        verdict(evaluate({"tests": tests}, out=out, **{setting: "true"}))


def test_cases_with_ids_need_no_vars(evaluate):
    tests = [{"vars": {"q": name}, "metadata": {"id": name}} for name in "ab"]
    results = read_results([evaluate({"tests": tests}, PROMPTFOO_STRIP_TEST_VARS="true")])
    assert [sorted(run.case.id for run in runs) for runs in results.runs.values()] == [[*"ab"]] * 2


@pytest.mark.parametrize(
    ("config", "missing"),
    [
        ({"scenarios": [{"config": [{"vars": {"l": x}} for x in "ab"], "tests": IN_A_FILE}]}, 3),
        ({"tests": [{"vars": {"q": [*"abca"], "l": [*"xy"]}}, {"vars": {"q": [*"ad"]}}]}, 2),
        ({"tests": [{"vars": {"q": "file://docs/*.txt"}}, {"vars": {"q": "d"}}]}, 1),
    ],
    ids=["scenarios", "lists", "glob"],
)
def test_a_lost_shard_is_missed_however_the_cases_multiply(project, evaluate, config, missing):
    for name in "abc":
        project.write(f"docs/{name}.txt", name)
    project.write("tests.yaml", [{"vars": {"q": name}} for name in "ab"])
    first = evaluate(config, "--filter-range", "0:1", out="1.json")
    rest = evaluate(config, "--filter-range", "1:", out="2.json")
    assert verdict(first).verdict == "inconclusive"
    assert f"Rows are missing for {missing} case" in verdict(first).reason
    assert verdict(rest, first).verdict == "pass"


def test_a_filter_is_missed_and_a_list_that_stays_whole_is_one_case(evaluate):
    config = {"tests": [{"vars": {"q": [*"abc"]}}, {"vars": {"q": "a", "l": "x"}}]}
    assert "missing for 1 case" in verdict(evaluate(config, "--filter-first-n", "1")).reason
    assert verdict(evaluate(config, PROMPTFOO_DISABLE_VAR_EXPANSION="true")).verdict == "pass"
