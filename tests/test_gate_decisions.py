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
    assert pytest.approx(0.05) == (
        rules.FALL_ALPHA + rules.CASE_ALPHA + rules.SCORE_ALPHA + rules.DOUBLING_ALPHA
    )
    assert pytest.approx(0.05) == rules.ACCURACY_ALPHA + 2 * rules.SAVING_ALPHA


def test_noise_passes_and_falls_are_blocked():
    assert share("pass", REFERENCE, REFERENCE) >= 0.95
    assert share("blocked", REFERENCE, [rate - 0.1 for rate in REFERENCE]) >= 0.8
    assert share("blocked", REFERENCE, [0.02, *REFERENCE[1:-1], 0.98]) >= 0.95


@pytest.mark.parametrize("size", [1, 5, 1000])
def test_a_deterministic_break_is_caught_and_named(size):
    decision, _ = gate([1] * size, [0] + [1] * (size - 1))
    assert (decision.outcome, decision.breaks.broken) == ("blocked", ["0"])


def test_a_strict_gate_blocks_a_broken_case_though_the_rest_improved():
    decision, _ = gate([1] + [0] * 19, [0] + [1] * 19, Criteria(adopt=True, strict=True))
    assert (decision.outcome, decision.breaks.broken) == ("blocked", ["0"])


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
    assert (decision.outcome, decision.finding.gain) == ("pass" if gain else "blocked", gain)


def test_adoption_needs_a_real_gain():
    assert gate([0.5] * 40, [0.9] * 40, ADOPT, cost=1.5)[0].finding.gain == "accuracy"
    assert share("pass", REFERENCE, REFERENCE, ADOPT) <= 0.05
    assert gate([0.9] * 40, [0.6] * 40, ADOPT, cost=0.2)[0].outcome == "blocked"


def test_limits_block_a_rise_and_not_noise():
    limits = Criteria(max_cost_rise=0.1, max_time_rise=0.1)
    assert "cost" in gate(SOLID, SOLID, limits, cost=1.5)[0].finding.reason
    assert "time" in gate(SOLID, SOLID, limits, time=1.5)[0].finding.reason
    assert share("blocked", SOLID, SOLID, limits, noise=0.5) <= 0.05


def test_a_limit_on_what_was_not_measured_never_passes():
    pair = (Sample(True), Sample(True))
    decision = decide(["a"], lambda cases: [pair] * len(cases), Criteria(max_cost_rise=0.1))
    assert decision.outcome == "inconclusive"


def scripted(base, candidate, rule=None):
    """Each version is a list of samples, one for each case."""

    def draw(cases):
        return [(base[int(case)], candidate[int(case)]) for case in cases]

    return decide([str(n) for n in range(len(base))], draw, rule or Criteria())


def changed(broken, mended, steady=30):
    before = [1] * broken + [0] * mended + [1] * steady
    after = [0] * broken + [1] * mended + [1] * steady
    return [Sample(bool(n)) for n in before], [Sample(bool(n)) for n in after]


@pytest.mark.parametrize(
    ("broken", "mended", "outcome"),
    [(1, 2, "blocked"), (1, 3, "pass"), (4, 4, "pass"), (5, 4, "blocked")],
)
def test_a_trade_needs_as_many_mends_as_breaks_and_three(broken, mended, outcome):
    decision = scripted(*changed(broken, mended))
    assert decision.outcome == outcome
    if outcome == "pass":
        assert f"mends {mended} cases and breaks {broken}" in decision.finding.reason
        assert (len(decision.breaks.suspects), len(decision.breaks.mended)) == (broken, mended)


@pytest.mark.parametrize("margin", [0, 0.05])
def test_a_group_that_has_fallen_is_never_traded(margin):
    def outcome(*members):
        groups = {str(case): ["refunds"] for case in members}
        return scripted(*changed(2, 8), Criteria(margin=margin, groups=groups)).finding

    assert outcome(0, 1, 20).reason == "These fell as a whole: refunds."
    assert outcome(0, 1, 20, 21, 22, 23).outcome == outcome(0, 1, 2, 3).outcome == "pass"


def test_a_named_check_that_has_fallen_is_never_traded():
    before, after = changed(2, 8)
    for case in (0, 1):
        before[case] = Sample(True, scores={"safety": 1})
        after[case] = Sample(False, scores={"safety": 0}, failed=frozenset({"safety"}))
    assert "the check safety" in scripted(before, after).finding.reason


def test_a_margin_allows_a_small_net_fall_and_no_more():
    assert scripted(*changed(2, 1), Criteria(margin=0.05)).outcome == "pass"
    assert scripted(*changed(4, 1), Criteria(margin=0.05)).outcome == "blocked"


@pytest.mark.parametrize("cases", [1, 20])
def test_a_fall_in_a_score_and_a_doubled_cost_block_by_default(cases):
    def outcome(score=0.9, cost=1, rule=None):
        sides = (Sample(True, c, scores={"tone": s}) for s, c in ((0.9, 1), (score, cost)))
        return scripted(*([side] * cases for side in sides), rule).finding

    assert outcome(score=0.54).reason == "The score of tone fell from 0.90 to 0.54."
    assert outcome(cost=2).outcome == "blocked"
    assert outcome(score=0.86, cost=1.9).outcome == "pass"
    assert outcome(cost=2, rule=Criteria(max_cost_rise=1.5)).outcome == "pass"


def test_a_check_that_newly_fails_in_a_failing_case_blocks():
    def failing(*names):
        return Sample(False, scores={"tone": 0, "safety": 1}, failed=frozenset(names))

    rest = [Sample(True)] * 19
    decision = scripted([failing("tone"), *rest], [failing("tone", "safety"), *rest])
    assert (decision.outcome, decision.breaks.broken) == ("blocked", ["0"])


def test_noisy_scores_checks_and_costs_stay_within_the_five_percent():
    chance = Random(0)

    def sample():
        scores = {name: chance.random() for name in ("tone", "facts", "form")}
        failed = frozenset(name for name, score in scores.items() if score < 0.2)
        return Sample(not failed, chance.lognormvariate(0, 1), scores=scores, failed=failed)

    def draw(cases):
        return [(sample(), sample()) for _ in cases]

    outcomes = [decide(list("abcdefghijklmnopqrst"), draw, Criteria()).outcome for _ in range(100)]
    assert outcomes.count("pass") >= 95
