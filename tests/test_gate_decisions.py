"""The decision code, on scripted agents."""

from random import Random

import pytest

from ratchet._gate import rules
from ratchet._gate.decide import LOOKS, decide
from ratchet._gate.rules import Criteria
from ratchet._statistics.pairs import Sample

REFERENCE = [0.98] * 40 + [0.6] * 10
ADOPT = Criteria(adopt=True)
SOLID = [1] * 20


def gate(base, candidate, rule=None, seed=0, cost=1, time=1, noise=0.1):
    """The decision and its runs. `cost` and `time` are the candidate's, against the base's."""
    chance, runs = Random(seed), []

    def sample(rate, cost, time):
        jitter = [chance.lognormvariate(0, noise) for _ in range(2)]
        runs.append(Sample(chance.random() < rate, cost * jitter[0], None, time * jitter[1]))
        return runs[-1]

    def draw(cases):
        return [(sample(base[int(c)], 1, 1), sample(candidate[int(c)], cost, time)) for c in cases]

    return decide([str(n) for n in range(len(base))], draw, rule or Criteria()), len(runs)


def share(outcome, *arguments, **options):
    return sum(gate(*arguments, seed=n, **options)[0].outcome == outcome for n in range(200)) / 200


def test_the_chances_of_error_add_up_to_five_percent():
    assert sum(look.share for look in LOOKS) == pytest.approx(1)
    assert pytest.approx(0.05) == rules.FALL_ALPHA + rules.CASE_ALPHA
    assert pytest.approx(0.05) == rules.ACCURACY_ALPHA + 2 * rules.SAVING_ALPHA


def test_noise_passes_and_falls_are_blocked():
    assert share("pass", REFERENCE, REFERENCE) >= 0.95
    assert share("blocked", REFERENCE, [rate - 0.1 for rate in REFERENCE]) >= 0.8
    assert share("blocked", REFERENCE, [0.02, *REFERENCE[1:-1], 0.98]) >= 0.95


@pytest.mark.parametrize("size", [1, 5, 1000])
def test_a_deterministic_break_is_caught_and_named(size):
    decision, _ = gate([1] * size, [0] + [1] * (size - 1))
    assert (decision.outcome, decision.broken) == ("blocked", ["0"])


def test_a_broken_case_blocks_though_the_rest_improved():
    decision, _ = gate([1] + [0] * 19, [0] + [1] * 19, ADOPT)
    assert (decision.outcome, decision.broken) == ("blocked", ["0"])


def test_nothing_in_doubt_costs_one_run_of_each_case():
    decision, runs = gate([1] * 50, [1] * 50)
    assert (decision.outcome, runs) == ("pass", 100)


def test_no_cases_and_invalid_runs_never_pass():
    assert decide([], lambda cases: [], Criteria()).outcome == "inconclusive"
    good = (Sample(True), Sample(True))
    decision = decide(
        ["a", "b"], lambda cases: [good if c == "a" else None for c in cases], Criteria()
    )
    assert decision.outcome == "inconclusive"


@pytest.mark.parametrize(
    ("change", "gain"),
    [
        ({"cost": 0.7}, "cost"),
        ({"time": 0.7}, "time"),
        ({"cost": 0.7, "time": 1.03, "noise": 0}, "cost"),
        ({"cost": 0.7, "time": 1.3}, None),
        ({"cost": 1.3, "time": 0.7}, None),
        ({"noise": 0}, None),
    ],
)
def test_a_saving_is_adopted_unless_the_other_measure_rises(change, gain):
    decision, _ = gate(SOLID, SOLID, ADOPT, **change)
    assert (decision.outcome, decision.gain) == ("pass" if gain else "blocked", gain)


def test_adoption_needs_a_real_gain():
    assert gate([0.5] * 40, [0.9] * 40, ADOPT, cost=2)[0].gain == "accuracy"
    assert share("pass", REFERENCE, REFERENCE, ADOPT) <= 0.05
    assert gate([0.9] * 40, [0.6] * 40, ADOPT, cost=0.2)[0].outcome == "blocked"


def test_limits_block_a_rise_and_not_noise():
    limits = Criteria(max_cost_rise=0.1, max_time_rise=0.1)
    assert "cost" in gate(SOLID, SOLID, limits, cost=1.5)[0].reason
    assert "time" in gate(SOLID, SOLID, limits, time=1.5)[0].reason
    assert share("blocked", SOLID, SOLID, limits, noise=0.5) <= 0.05


def test_a_limit_on_what_was_not_measured_never_passes():
    pair = (Sample(True), Sample(True))
    decision = decide(["a"], lambda cases: [pair] * len(cases), Criteria(max_cost_rise=0.1))
    assert decision.outcome == "inconclusive"
