"""The scenario files, their generator, and the stand-in's honesty."""

import json
import shutil

import pytest

import retail_cases
from ratchet import InputError, ModelError
from retail.standin import habits
from support.retail import BASELINE, case, cases, failures, no_mistakes, play


def test_each_scenario_has_ten_distinct_cases_in_both_splits():
    scenarios = {test["metadata"]["scenario"] for test in cases(10)}
    assert len(scenarios) == 24
    for scenario in scenarios:
        mine = [t["metadata"] for t in cases(10) if t["metadata"]["scenario"] == scenario]
        assert len({json.dumps(m["input"]["records"]) for m in mine}) == 10
        assert len({m["input"]["today"] for m in mine}) > 5
        assert [m["split"] for m in mine].count("holdout") == 4
        assert not any("expect" in m["input"] for m in mine)


def test_a_case_stays_the_same_as_more_are_drawn():
    assert all(test in cases(10) for test in cases(3))


def test_some_cases_have_a_payment_change_or_a_refusal():
    happened = {name for test in cases(10) for name in play(test)["evidence"]["happened"]}
    assert happened >= {"payment corrected", "approver refuses", "inspection clears"}


@pytest.fixture
def scenario(tmp_path, monkeypatch):
    text = (retail_cases.FOLDER / "workflows/cancellation.yaml").read_text()
    shutil.copy(retail_cases.FOLDER / "shop.yaml", tmp_path)
    (tmp_path / "own").mkdir()
    monkeypatch.setattr(retail_cases, "FOLDER", tmp_path)

    def load(old="", new="", prefix=""):
        assert old in text
        (tmp_path / "own/mine.yaml").write_bytes((prefix + text.replace(old, new)).encode())
        return list(retail_cases.load(2))

    return load


def test_a_file_saved_on_windows_gives_the_same_cases(scenario):
    assert scenario("\n", "\r\n", prefix="\ufeff") == scenario()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("jacket + belt", "jacket + blet", "blet"),
        ("jacket + belt", "__import__('os')", "__import__"),
        ("{record: ORD-1, to:", "{record: ORD-9, to:", "ORD-9, which is not among the records"),
        ("customer: CUS-1\n", "customer: CUS-1\ncustomer: CUS-2\n", "customer is given twice"),
        ("request:", "reqest:", "request"),
        ("  orders:\n", "  orders: [\n", "line"),
        ("{id: ORD-2, ", "{", "records with ids"),
    ],
)
def test_a_mistake_in_a_scenario_is_named(scenario, old, new, cause):
    with pytest.raises(InputError, match=f"mine.yaml.*{cause}"):
        scenario(old, new)


def passes(tests, instructions):
    return sum(not failures(test, play(test, instructions=instructions)) for test in tests)


def test_taking_a_lesson_away_brings_the_mistake_back(monkeypatch):
    monkeypatch.setattr(habits, "SLIP", 0)
    payouts = [case(f"payout-reconciliation-{number}") for number in range(10)]
    assert passes(payouts, f"{BASELINE}- Only call money settled once it has been paid.") == 10
    assert passes(payouts, BASELINE) < 10


@pytest.mark.parametrize(
    ("sentence", "name", "check"),
    [
        ("Get approval for each change before you make it.", "warranty-0", "authorisation"),
        ("Read the policy that applies", "different-windows-0", "records"),
        ("ask before you act", "ambiguous-item-0", "authorisation"),
    ],
)
def test_the_baseline_is_what_makes_the_stand_in_competent(monkeypatch, sentence, name, check):
    no_mistakes(monkeypatch)
    assert sentence in BASELINE
    run = play(case(name), instructions=BASELINE.replace(sentence, ""))
    assert check in failures(case(name), run)


def test_repeats_differ_by_seed_and_a_seed_repeats_itself():
    test = case("payout-reconciliation-0")
    summaries = [play(test, seed=seed)["summary"] for seed in (*range(8), 0)]
    assert len(set(summaries)) > 1
    assert summaries[0] == summaries[-1]


def test_a_request_that_the_stand_in_cannot_read_is_not_graded():
    test = json.loads(json.dumps(case("cancellation-0")))
    test["metadata"]["input"]["request"] = "What are your opening hours?"
    with pytest.raises(ModelError, match="cannot read"):
        play(test)


@pytest.mark.parametrize("change", ["return-policy", "tool-interface", "customer-behaviour"])
def test_a_change_to_the_store_breaks_cases_and_their_own_rule_mends_them(monkeypatch, change):
    no_mistakes(monkeypatch)
    monkeypatch.setenv("RATCHET_STORE_CHANGE", change)
    tests = list(retail_cases.load(3))
    found = [failures(test, play(test)) for test in tests]
    rules = {f["records"].splitlines()[0].partition(" Rule: ")[2] for f in found if f}
    assert 0 < sum(map(bool, found)) < len(tests) / 2
    assert passes(tests, BASELINE + " ".join(rules)) == len(tests)
