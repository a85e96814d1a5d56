import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from ratchet._statistics.exact import e_value, fall_p_value, fallen_groups, lower_p_value
from ratchet._statistics.intervals import mean_change, pass_all, pass_rate, rate_change
from ratchet._statistics.pairs import Tally


@st.composite
def tallies(draw, most=8):
    base, candidate = draw(st.integers(1, most)), draw(st.integers(1, most))
    return Tally(draw(st.integers(0, base)), base, draw(st.integers(0, candidate)), candidate)


@settings(max_examples=40)
@given(tallies())
def test_one_case_is_fishers_test(t):
    table = [[t[0], t[1] - t[0]], [t[2], t[3] - t[2]]]
    assert fall_p_value([t]) == pytest.approx(stats.fisher_exact(table, "greater").pvalue)


@pytest.mark.parametrize(("broke", "fixed"), [(5, 0), (9, 3), (5100, 4900)])
def test_single_runs_are_mcnemars_test(broke, fixed):
    cases = [Tally(1, 1, 0, 1)] * broke + [Tally(0, 1, 1, 1)] * fixed + [Tally(1, 1, 1, 1)] * 30
    assert fall_p_value(cases) == pytest.approx(stats.binom.cdf(fixed, broke + fixed, 0.5))


@settings(max_examples=30)
@given(st.lists(tallies(3), min_size=1, max_size=3))
def test_the_stratified_test_counts_every_deal(cases):
    deals = [
        [sum(hand) for hand in itertools.combinations([1] * (a + c) + [0] * (b + d - a - c), d)]
        for a, b, c, d in cases
    ]
    sums = [sum(deal) for deal in itertools.product(*deals)]
    observed = sum(t.candidate_passes for t in cases)
    assert fall_p_value(cases) == pytest.approx(sum(s <= observed for s in sums) / len(sums))


@settings(max_examples=30)
@given(st.lists(st.sampled_from([-64, -8, -1, 0, 2, 16]), min_size=1, max_size=7))
def test_the_sign_flip_test_counts_every_flip(rest):
    gaps = [-64, *rest]
    sums = [sum(flipped) for flipped in itertools.product(*[(g, -g) for g in gaps])]
    assert lower_p_value(gaps) == pytest.approx(sum(s <= sum(gaps) for s in sums) / len(sums))


@given(st.floats(0, 1), st.floats(0, 1), st.integers(1, 5))
def test_betting_against_a_case_that_is_no_worse_does_not_pay(one, other, pairs):
    base, candidate = sorted([one, other])

    def chance(passes, rate):
        return math.comb(pairs, passes) * rate**passes * (1 - rate) ** (pairs - passes)

    outcomes = itertools.product(range(pairs + 1), repeat=2)
    expected = sum(
        chance(a, base) * chance(b, candidate) * e_value(Tally(a, pairs, b, pairs))
        for a, b in outcomes
    )
    assert expected <= 1 + 1e-9


def test_a_retest_ends_because_a_lasting_gap_is_confirmed():
    assert min(e_value(Tally(50 + low, 100, low, 100)) for low in range(51)) > 1e8


def test_only_cases_that_could_be_confirmed_share_the_chance_of_error():
    steady = {str(n): Tally(5, 5, 5, 5) for n in range(1000)}
    assert fallen(steady | {"x": Tally(5, 5, 0, 5)}) == ["x"]
    noisy = {str(n): Tally(3, 5, 2, 5) for n in range(10)}
    assert fallen(noisy | {"x": Tally(5, 5, 0, 5)}) == []


@pytest.mark.parametrize("passes", [0, 7, 10])
def test_the_pass_rate_has_wilsons_interval(passes):
    found = pass_rate([1] * passes + [0] * (10 - passes))
    wanted = stats.binomtest(passes, 10).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(wanted, abs=1e-6)


def test_cases_that_agree_still_leave_room_for_a_change():
    change = rate_change([0] * 50)
    assert change.within_noise
    assert -0.07 < change.low < -0.05
    assert not rate_change([1] * 10).within_noise


def test_amounts_have_the_t_interval():
    gaps = [1.0, 4.0, -2.0, 3.5]
    change = mean_change(gaps)
    wanted = stats.ttest_1samp(gaps, 0).confidence_interval()
    assert (change.low, change.high) == pytest.approx(wanted)
    assert mean_change([1.0]) is None


def test_pass_to_the_k():
    assert [pass_all(3, 4, k) for k in (1, 2, 4)] == [0.75, 0.5, 0]


def fallen(tallies):
    return fallen_groups({case: [tally] for case, tally in tallies.items()}, 0.01)
