"""The loop of `ratchet improve`, on scripted agents and revisers."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from improving.ours import Scripted
from improving.worlds import NO_GAIN, REFERENCE, START
from ratchet import InputError, RatchetError, Reply, Usage
from ratchet._improve.confirm import schedule
from ratchet._improve.loop import improve
from ratchet._improve.search import Reviser
from ratchet._improve.split import split
from ratchet._revise.guards import Guards
from ratchet._runner.budget import BudgetSpentError
from support.reviser import a_case, a_run, append, propose

CASES = [a_case(f"open-{n}") for n in range(12)]
CASES += [a_case(f"hidden-{n}", holdout=True) for n in range(12)]


class Lab:
    """An agent that is a function, and a reviser that adds the given lines in turn."""

    name = "scripted"

    def __init__(self, agent, *lines, budget=1000):
        self.agent, self.lines, self.left = agent, list(lines), budget
        self.requests, self.fates = [], []

    def improve(self, cases=CASES):
        return improve(self, Reviser(self, Guards(".md", 999), 9_000), "Start.", split(cases))

    def run(self, jobs):
        if len(jobs) > self.left:
            raise BudgetSpentError("The budget is spent.")
        self.left -= len(jobs)
        return [self.agent(text, case) for text, case in jobs]

    def runs_left(self):
        return self.left

    def record(self, draft):
        self.fates.append(draft.status)

    def earlier(self):
        return []

    def say(self, news):
        pass

    def complete(self, request):
        self.requests.append(json.loads(request.messages[0].text))
        return Reply(append(self.lines.pop(0)) if self.lines else propose(status="unchanged"))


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


@pytest.mark.parametrize(
    ("victim", "reason"),
    [
        (a_case("hidden-99", holdout=True), "breaks held-out cases"),
        (a_case("open-99", critical=True), "is critical"),
    ],
)
def test_a_gain_overall_does_not_excuse_a_broken_case(victim, reason):
    def agent(text, case):
        broken = case == victim and "Care." in text
        return a_run(case, "Too careful.") if broken else needs_care(text, case)

    ending = Lab(agent, "Care.").improve([*CASES, victim])
    assert not ending.confirmed
    assert reason in ending.confirmation.finding.reason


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
    assert len(lab.requests) == 2


@settings(max_examples=20)
@given(st.integers(0, 99), st.integers(1, 300))
def test_any_budget_ends_cleanly_and_replays_alike(seed, budget):
    first, second = (Scripted(REFERENCE, seed, budget) for _ in range(2))
    assert first.improve() == second.improve()
    assert first.runs == second.runs <= budget


def test_real_gains_are_written_and_noise_is_not():
    gains = [Scripted(REFERENCE, seed, 500).improve() for seed in range(2000, 2005)]
    written = [ending.finalist.text for ending in gains if ending.confirmed]
    assert len(written) >= 4
    assert min(map(REFERENCE.true_rate, written)) > REFERENCE.true_rate(START) + 0.2
    coin = replace(NO_GAIN, cases=30)
    assert sum(Scripted(coin, seed, 150).improve().confirmed for seed in range(2000, 2040)) <= 4


@given(st.integers(1, 500), st.integers(0, 9_000))
def test_the_looks_share_one_chance_of_error_and_fit_the_budget(cases, affordable):
    looks = schedule(cases, affordable)
    assert sum(look.share for look in looks.values()) == pytest.approx(1)
    assert list(looks) == sorted(looks)
    assert max(looks) <= affordable


def test_a_case_that_the_reviser_saw_is_never_held_out_as_the_suite_grows():
    cases = [a_case(f"case {n}") for n in range(300)]
    seen = set()
    for size in range(6, 301):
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
    def agent(text, case):
        broken = case.id == "open-1" and "Care." in text
        return a_run(case, "Too careful.") if broken else needs_care(text, case)

    assert [case.id for case in Lab(agent, "Care.").improve().lost] == ["open-1"]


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
    assert "It saves" in ending.confirmation.finding.reason
