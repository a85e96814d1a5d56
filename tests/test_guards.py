"""Guards on tool calls: the verifier, the search, the model as author, and the loop."""

import json
from dataclasses import replace

import pytest

from ratchet import Reply, ToolStep, Transcript, UserStep
from ratchet._guards import writing
from ratchet._guards.replay import recordings, replay
from ratchet._guards.search import search
from ratchet._improve import guarding, loop
from ratchet._improve.split import split
from ratchet._revise.limits import Limits
from ratchet._rules.source import read_rule
from support import payer
from support.lab import Lab
from support.reviser import a_case, a_run

EVERYTHING = 'def no(call, steps):\n    """No."""\n    return "No."'


def call(name, result="ok", **arguments):
    return ToolStep(start=0, name=name, role="tool", arguments=arguments, result=result)


def recorded(good, bad, cases=4):
    """Each takes the number of a case, and gives the calls of one run."""

    def run(number, calls, failure):
        steps = [UserStep(start=0, text=f"About T{number}."), *calls]
        made = a_run(a_case(f"case {'abcdefg'[number]}"), failure)
        return replace(made, transcript=Transcript("", "m", {}, steps))

    runs = [run(n, good(n), None) for n in range(cases)]
    return recordings(runs + [run(n, bad(n), "Wrong.") for n in range(cases)])


def looked_up(n):
    return [call("get_order", order=n), call("refund", order=n)]


def blind(n):
    return [call("refund", order=n)]


def objection(code, runs):
    return replay([read_rule(code, "model")], runs)[0].objection


def test_the_verifier_wants_two_cases_stopped_and_no_good_call():
    assert objection(payer.GUARD, recorded(looked_up, blind)) is None
    assert "1 case, and needs 2" in objection(payer.GUARD, recorded(looked_up, blind, cases=1))
    once_blind = recorded(lambda n: blind(n) if n == 2 else looked_up(n), blind)
    assert 'passed: refund({"order": 2}) at step 2 of' in objection(payer.GUARD, once_blind)
    crash = payer.GUARD.replace('s.get("name")', 's["name"]')
    assert "KeyError" in objection(crash, recorded(looked_up, blind))


@pytest.mark.parametrize("result", ["Error: no such order", '{"error": "no such order"}'])
def test_a_call_that_failed_counts_neither_for_a_guard_nor_against_it(result):
    def vain(n):
        return [call("refund", result, order=n), *looked_up(n)]

    assert objection(payer.GUARD, recorded(vain, blind)) is None
    assert "refused anyway" in objection(payer.GUARD, recorded(looked_up, vain))


def priced(n):
    return call("get_price", json.dumps({"items": [{"price": 30 + n}]}))


SHAPES = {
    "Call get_order before refund.": (
        lambda n: [call("get_order"), call("refund")],
        lambda n: [call("refund")],
    ),
    "Call get_order with the same order before refund.": (
        looked_up,
        lambda n: [call("get_order", order=9), *blind(n)],
    ),
    "The cents of pay must equal the price of something read.": (
        lambda n: [priced(n), call("pay", cents=30 + n)],
        lambda n: [priced(n), call("pay", cents=3)],
    ),
    "The lines id of ship must come from a tool or from the user.": (
        lambda n: [call("ship", lines=[{"id": f"T{n}"}])],
        lambda n: [call("ship", lines=[{"id": "T99"}])],
    ),
    "Do not repeat a call of mail that succeeded.": (
        lambda n: [call("mail", to="a"), call("mail", to="b")],
        lambda n: [call("mail", to="a")] * 2,
    ),
    "Call mail at most 2 times in a conversation.": (
        lambda n: [call("mail", to=to) for to in "ab"],
        lambda n: [call("mail", to=to) for to in "abc"],
    ),
    "Give book at most 2 in seats.": (
        lambda n: [call("book", seats=[1, 2])],
        lambda n: [call("book", seats=[1, 2, 3])],
    ),
    "The cents of all pay calls may add up to 9 at most.": (
        lambda n: [call("pay", cents=1), call("pay", cents=5 + n)],
        lambda n: [call("pay", cents=7), call("pay", cents=8)],
    ),
}


@pytest.mark.parametrize("rule", SHAPES)
def test_the_search_finds_each_shape(rule):
    assert [found.guard.summary for found in search(recorded(*SHAPES[rule]))] == [rule]


def test_the_search_leaves_alone_reads_thin_evidence_and_names_that_are_code():
    assert not search(recorded(lambda n: [call("get_x")], lambda n: [call("get_x")] * 2))
    assert not search(recorded(looked_up, blind, cases=2))
    name = 'x" or "{{ y }}'
    assert not search(recorded(lambda n: [call(name)], lambda n: [call(name)] * 2))


class Author:
    name = "scripted"

    def __init__(self, *codes):
        self.codes, self.requests = list(codes), []

    def complete(self, request):
        self.requests.append(json.loads(request.messages[0].text))
        code = self.codes.pop(0) if self.codes else ""
        return Reply(json.dumps({"reasoning": "", "code": code, "replaces": f"{payer.LESSON}."}))


def test_a_counter_example_goes_back_to_the_author():
    runs, author = recorded(looked_up, blind), Author(EVERYTHING, payer.GUARD)
    written = writing.write(author, "", writing.questions(runs)[0], runs)
    assert written.verified.guard.author == "model"
    assert "passed: get_order(" in author.requests[1]["refused"][0]["reason"]


def learn(lab, start=payer.START, reviser=None, guards=True):
    settings = loop.ProposerSettings(reviser, Limits(".md", 3_000), 9_000, False, guards=guards)
    return loop.improve(lab, settings, start, split(payer.CASES))


def failures(text):
    run = payer.agent(seed=99)
    return sum(run(text, case).status == "failed" for case in payer.CASES * 2)


@pytest.mark.parametrize("seed", range(3))
def test_a_guard_removes_a_failure_that_its_lesson_does_not(seed):
    taught = f"{payer.START}\n## Lessons\n\n- {payer.LESSON}.\n"
    assert 30 < failures(taught) < 65
    lessons_only = Lab(payer.agent(seed), lesson=payer.LESSON, budget=600)
    assert not learn(lessons_only, reviser=lessons_only, guards=False).confirmed

    ending = learn(Lab(payer.agent(seed), budget=600))
    assert ending.confirmed
    assert [step.guard.author for step in ending.finalist.steps] == ["search"]
    assert failures(ending.finalist.text) == 0


def test_the_lesson_that_a_models_guard_replaces_leaves_the_prompt(monkeypatch):
    monkeypatch.setattr(guarding, "search", lambda _: [])
    taught = f"{payer.START}\n## Lessons\n\n- Be brief.\n- {payer.LESSON}.\n"
    author = Author(payer.GUARD)
    ending = learn(Lab(payer.agent(), budget=600), taught, author)
    assert ending.confirmed
    assert ending.finalist.text == payer.with_guard(f"{payer.START}\n## Lessons\n\n- Be brief.\n")
    assert "hidden" not in json.dumps(author.requests)


def test_a_guard_that_the_agent_does_not_apply_is_refused():
    ending = learn(lab := Lab(payer.agent(applies_guards=False), budget=600))
    assert not ending.finalist.steps
    assert [(a.status, a.rationale) for a in lab.history] == [("refused", guarding.UNAPPLIED)]
