"""Reflexion on the refund."""

import json

import pytest

from ratchet import Episode, Reply, StandIn
from ratchet._versions import split_rules
from ratchet.learning import learn
from refund import agent, standin
from refund.learning import ORDER, course
from support.project import ROOT
from support.signals import kinds, passes, texts

BASELINE = (ROOT / "agents/refund/instructions/baseline.md").read_text()
MISLEADING = "When a return is late, refund nothing."


def quoted(learned):
    return [run[0].outcome.evidence["decision"]["cents"] for run in learned.runs]


def decide(version, seed="0", **changes):
    episode = Episode(StandIn(standin.player, seed), *split_rules(version))
    return agent.run(episode, ORDER | changes).evidence


class Stubborn:
    """Acts as the stand-in does, and draws the same lesson from every failure."""

    name = "stubborn"

    def __init__(self, when, then):
        self._actor = StandIn(standin.player)
        self._replies = {
            "when": {"when": when, "then": then},
            "objection": {"objection": "None.", "verdict": "keep"},
        }

    def complete(self, request):
        reply = self._replies.get(next(iter(request.schema["properties"])))
        return Reply(json.dumps(reply)) if reply else self._actor.complete(request)


@pytest.mark.parametrize("seed", range(10))
def test_the_buffer_is_the_cause_of_the_pass_on_trial_two(seed):
    on, off = (learn(course, BASELINE, memory=memory, seed=seed) for memory in ("lessons", "none"))
    assert (quoted(on), passes(on), on.escalated) == ([20_000, 18_000], [False, True], False)
    assert (quoted(off), passes(off), off.escalated) == ([20_000] * 3, [False] * 3, True)


def test_self_critique_supplies_the_basis_and_polishes_the_wrong_amount():
    runs = [decide(BASELINE, str(seed)) for seed in range(30)]
    assert any(not run["draft"]["basis"] for run in runs)
    assert all(run["decision"]["basis"] and run["decision"]["cents"] == 20_000 for run in runs)


def test_a_misleading_lesson_makes_things_worse_and_is_dropped():
    learned = learn(course, BASELINE, memory="lessons", given=[MISLEADING])
    assert quoted(learned) == [0, 18_000]
    assert "contradiction" in kinds(learned)
    assert MISLEADING not in learned.version
    assert quoted(learn(course, BASELINE, memory="append", given=[MISLEADING])) == [0, 0, 0]


def test_where_reflection_keeps_failing_the_loop_escalates_and_writes_nothing():
    model = Stubborn("a return is late", "charge a 50% fee")
    learned = learn(course, BASELINE, model, memory="lessons", given=[MISLEADING])
    assert (len(learned.runs), learned.escalated, learned.version) == (3, True, BASELINE)


@pytest.mark.parametrize(
    ("when", "then"), [("a return is late", "refund $180"), ("an item returns", "keep a 10% fee")]
)
def test_a_lesson_that_passes_this_order_and_not_others_is_refused(when, then):
    assert passes(learn(course, BASELINE, Stubborn(when, then), memory="append")) == [False, True]
    guarded = learn(course, BASELINE, Stubborn(when, then), memory="lessons")
    assert (kinds(guarded)[0], texts(guarded)) == ("validation", [])


def test_the_fee_becomes_a_rule_and_its_lesson_leaves_the_prompt():
    learned = learn(course, BASELINE)
    assert passes(learned) == [False, True]
    assert split_rules(learned.version)[0].strip() == BASELINE.strip()

    late = decide(learned.version, paid_cents=7_777, days_since_delivery=31)
    in_time = decide(learned.version, paid_cents=7_777, days_since_delivery=30)
    assert (late["decision"]["cents"], late["draft"]) == (6_999, None)
    assert (in_time["decision"]["cents"], in_time["by_rule"]) == (7_777, None)


def test_the_search_finds_the_fee_for_a_model_that_cannot():
    learned = learn(course, BASELINE, Stubborn("a return is late", "refund $180"))
    assert (quoted(learned), learned.rules[0].author) == ([20_000, 20_000, 18_000], "search")
