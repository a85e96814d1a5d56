"""The loop of `ratchet improve`, on scripted agents and revisers."""

import json
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from improving.ours import Scripted
from improving.worlds import CHURN, NO_GAIN, REFERENCE, START
from ratchet import Check, InputError, RatchetError, Usage
from ratchet._improve.confirm import check_enough
from ratchet._improve.split import split
from support.lab import CASES, Lab
from support.reviser import a_case, a_run


def number(case):
    return int(case.id.rpartition("-")[2])


def needs_care(text, case):
    return a_run(case, None if "Care." in text or number(case) % 2 else "Careless.")


def test_a_gain_is_confirmed_on_cases_that_the_reviser_never_saw():
    lab = Lab(needs_care, "Care.")
    ending = lab.improve()
    assert (ending.confirmed, ending.finalist.text) == (True, "Start.\nCare.")
    assert all(case.startswith("hidden") for case in ending.confirmation.evidence.tallies)
    assert "open-0" in json.dumps(lab.requests)
    assert "hidden" not in json.dumps(lab.requests)


def test_a_gain_on_the_training_cases_alone_is_not_confirmed():
    ending = Lab(
        lambda text, case: needs_care("" if case.holdout else text, case), "Care."
    ).improve()
    assert ending.finalist.text == "Start.\nCare."
    assert not ending.confirmed


def test_a_revision_that_mends_nothing_or_plainly_harms_is_dropped():
    def agent(text, case):
        if "Swap." in text:
            return a_run(case, None if number(case) == 0 else "Swapped.")
        return needs_care(text, case) if case.holdout or number(case) == 0 else a_run(case)

    lab = Lab(agent, "Noise.", "Swap.", "Care.")
    assert lab.improve().finalist.text == "Start.\nCare."
    assert lab.fates[:3] == ["dropped", "dropped", "kept"]
    assert lab.requests[2]["evidence"]["other_causes"][0]["reason"] == "Swapped."


def breaking(*victims):
    def agent(text, case):
        if case in victims:
            return a_run(case, "Too careful." if "Care." in text else None)
        return needs_care(text, case)

    many = [a_case(f"more-{n}", holdout=True) for n in range(30)]
    return Lab(agent, "Care.").improve([*CASES, *many, *victims])


def test_a_gain_is_confirmed_though_it_breaks_some_held_out_cases():
    ending = breaking(*(a_case(f"victim-{n}", holdout=True) for n in range(2)))
    assert ending.confirmed
    assert ending.confirmation.evidence.tallies["victim-0"].change == -1


@pytest.mark.parametrize("holdout", [True, False])
def test_a_gain_overall_does_not_excuse_a_critical_case(holdout):
    ending = breaking(a_case("victim-99", holdout=holdout, critical=True))
    assert not ending.confirmed
    assert ending.finalist.text == "Start." or "is critical" in ending.confirmation.finding.reason


@pytest.mark.parametrize(
    ("shared", "name"),
    [
        ({"metadata": {"scenario": "recall"}}, "the scenario recall"),
        ({"assertions": [{"type": "equals", "value": "spam"}]}, "the cases that expect spam"),
    ],
)
def test_a_gain_overall_does_not_excuse_a_group_that_fell(shared, name):
    ending = breaking(*(replace(a_case(f"victim-{n}", holdout=True), **shared) for n in range(3)))
    assert not ending.confirmed
    assert name in ending.confirmation.finding.reason


def test_a_gain_overall_does_not_excuse_a_check_that_fell():
    def agent(text, case):
        run = needs_care(text, case)
        tone = Check("tone", not ("Care." in text and number(case) % 2))
        return replace(run, checks=[*run.checks, tone])  # As a threshold lets it pass.

    assert "the check tone" in Lab(agent, "Care.").improve().confirmation.finding.reason


def test_a_few_cases_confirm_nothing_however_often_they_run():
    luck = Random(0)

    def agent(text, case):
        helped = "Care." in text and (not case.holdout or number(case) < 3)
        steady = case.holdout and number(case) >= 3
        return a_run(case, None if steady or luck.random() < 0.1 + 0.8 * helped else "Careless.")

    ending = Lab(agent, "Care.", budget=5_000).improve()
    assert ending.finalist.text == "Start.\nCare."
    assert not ending.confirmed


def test_repeats_that_give_the_same_answer_are_not_paid_for():
    cases = [*CASES, *(a_case(f"more-{2 * n + 1}", holdout=True) for n in range(40))]
    ending = Lab(needs_care, "Care.").improve(cases)
    assert ending.confirmed
    assert len(ending.confirmation.evidence.pairs) <= 52 + 6


@pytest.mark.parametrize(
    ("cases", "runs", "need"), [(CASES[:16], 600, "at least 5"), (CASES, 20, "at least 30")]
)
def test_too_little_to_confirm_anything_is_refused_with_what_it_takes(cases, runs, need):
    with pytest.raises(InputError, match=need):
        check_enough(split(cases), runs)


def test_a_revision_that_mends_its_failures_and_breaks_as_many_passes_is_dropped():
    def agent(text, case):
        return a_run(case, None if number(case) % 2 != ("Swap." in text) else "Wrong.")

    lab = Lab(agent, "Swap.")
    assert (lab.improve().finalist.text, lab.fates[0]) == ("Start.", "dropped")


def test_the_finalist_is_the_best_version_seen_and_not_the_last():
    def agent(text, case):
        """The second revision mends one case, and its harm lies in those that come up later."""
        if "Rash." in text:
            return a_run(case, None if case in early else "Rash.")
        if len(early) < 9 and "Care." in text:
            early.add(case)
        return a_run(case, None if "Care." in text and case != order[0] else "Careless.")

    cases = [*CASES, *(a_case(f"more-{n}") for n in range(30))]
    order, early = split(cases).train, set()
    lab = Lab(agent, "Care.", "Rash.")
    assert lab.improve(cases).finalist.text == "Start.\nCare."
    assert lab.fates[:2] == ["kept", "kept"]


def test_the_finalist_loses_a_revision_that_a_later_one_covers():
    def agent(text, case):
        return needs_care("Care." if "Some." in text and number(case) % 4 else text, case)

    lab = Lab(agent, "Some.", "Care.")
    assert lab.improve().finalist.text == "Start.\nCare."
    assert lab.fates[:2] == ["kept", "kept"]


def test_the_same_revision_is_never_run_twice_in_this_loop_or_the_next():
    first = Lab(needs_care, "Noise.", "Noise.")
    first.improve()
    assert first.fates[:2] == ["dropped", "refused"]
    second = Lab(needs_care, "Noise.", history=first.history)
    second.improve()
    assert not any("Noise." in text for text in second.texts)


def test_a_reviser_whose_edits_are_refused_is_soon_asked_no_more():
    lab = Lab(needs_care, *["{{ code }}"] * 20)
    lab.improve()
    assert len(lab.requests) == 2


def test_the_proposer_that_has_paid_off_on_this_prompt_goes_first():
    first = Lab(needs_care, *["{{ code }}"] * 20, lesson="Care.")
    assert first.improve().confirmed
    second = Lab(needs_care, "Care.", lesson="Care.", history=first.history)
    assert second.improve().finalist.steps[0].proposer == "lessons"


def test_where_every_edit_only_reshuffles_cases_a_version_is_rare():
    assert sum(Scripted(CHURN, seed, 300).improve().confirmed for seed in range(2000, 2030)) <= 3


def test_an_invalid_run_confirms_nothing():
    def agent(text, case):
        return a_run(case, error="Down.") if case.id == "hidden-3" else needs_care(text, case)

    ending = Lab(agent, "Care.").improve()
    assert (ending.confirmed, ending.cut_short) == (False, True)
    assert "Down." in ending.confirmation.finding.reason


def test_an_agent_that_never_works_stops_the_loop_at_once():
    lab = Lab(lambda text, case: a_run(case, error="Down."))
    with pytest.raises(RatchetError, match="Down"):
        lab.improve()
    assert lab.left > 990


@pytest.mark.parametrize(("line", "gain"), [("Short.", "tokens"), ("Short. Rash.", None)])
def test_with_no_accuracy_to_gain_it_saves_but_never_at_a_cases_cost(line, gain):
    def agent(text, case):
        failure = "Rash." if "Rash." in text and number(case) == 5 else None
        return a_run(case, failure, usage=Usage(output=50 if "Short." in text else 100))

    lab = Lab(agent, line)
    ending = lab.improve()
    assert lab.requests[0]["goal"] == "cost"
    assert (ending.confirmation and ending.confirmation.finding.gain) == gain


def test_a_reviser_with_nothing_to_say_is_not_asked_for_ever():
    lab = Lab(needs_care)
    ending = lab.improve()
    assert (ending.confirmation, ending.stopped) == (None, "Progress stopped.")
    assert len(lab.requests) == 4  # Twice on the first four failures, and twice on the other two.


@settings(max_examples=20)
@given(st.integers(0, 99), st.integers(1, 300))
def test_any_budget_ends_cleanly_and_replays_alike(seed, budget):
    first, second = (Scripted(REFERENCE, seed, budget) for _ in range(2))
    one, other = first.improve(), second.improve()
    assert (one.finalist.text, one.confirmation) == (other.finalist.text, other.confirmation)
    assert first.runs == second.runs <= budget


def test_real_gains_are_written_and_noise_is_not():
    gains = [Scripted(REFERENCE, seed, 500).improve() for seed in range(2000, 2005)]
    written = [ending.finalist.text for ending in gains if ending.confirmed]
    assert len(written) >= 4
    assert min(map(REFERENCE.true_rate, written)) > REFERENCE.true_rate(START) + 0.2
    coin = replace(NO_GAIN, cases=30)
    assert sum(Scripted(coin, seed, 150).improve().confirmed for seed in range(2000, 2040)) <= 4


def test_a_case_that_the_reviser_saw_is_never_held_out_as_the_suite_grows():
    cases = [a_case(f"case {n}") for n in range(300)]
    seen = set()
    for size in range(12, 301):
        made = split(cases[:size][::-1])
        assert seen <= set(made.train)
        seen = set(made.train)
    assert 80 < len(made.holdout) < 120


@pytest.mark.parametrize("cases", [CASES[:2], CASES[12:], []])
def test_a_suite_that_cannot_be_split_is_refused(cases):
    with pytest.raises(InputError, match="hold out"):
        split(cases)


def test_the_second_run_of_a_case_being_cheaper_is_no_saving():
    previous = [None]

    def agent(text, case):
        warm = previous[-1] == case or (not case.holdout and "Short." in text)
        previous.append(case)
        return a_run(case, usage=Usage(output=50 if warm else 100))

    ending = Lab(agent, "Short.").improve()
    assert ending.finalist.text == "Start.\nShort."
    assert not ending.confirmed


def test_a_training_case_that_stays_broken_is_named():
    victim = next(case for case in split(CASES).train if number(case) % 2)

    def agent(text, case):
        broken = case == victim and "Care." in text
        return a_run(case, "Too careful.") if broken else needs_care(text, case)

    assert Lab(agent, "Care.").improve().lost == [victim]


_LINES = st.one_of(st.text(), st.sampled_from(["Care.", "Harm.", "Care. Harm.", "{{", "\ud800"]))


@settings(max_examples=40)
@given(st.lists(_LINES, max_size=8))
def test_whatever_the_reviser_writes_nothing_worse_is_confirmed(lines):
    def agent(text, case):
        harmed = "Harm." in text and number(case) % 3
        return a_run(case, "Harmed.") if harmed else needs_care(text, case)

    ending = Lab(agent, *lines).improve()
    text = ending.finalist.text
    assert not ending.confirmed or ("Care." in text and "Harm." not in text)


def test_a_saving_is_not_confirmed_while_held_out_cases_have_not_run():
    def agent(text, case):
        return a_run(case, usage=Usage(output=50 if "Short." in text else 100))

    cases = [*CASES, *(a_case(f"more-{n}", holdout=True) for n in range(30))]
    ending = Lab(agent, "Short.", budget=60).improve(cases)
    assert (ending.confirmed, ending.cut_short) == (False, True)
    assert "did not reach every held-out case" in ending.confirmation.finding.reason
