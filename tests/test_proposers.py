"""Lessons and worked examples: what they are made from, and where they go in a prompt."""

import json
from dataclasses import replace

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ratchet import Check, ModelStep, Reply, ToolStep, Transcript, UserStep
from ratchet._cases.tools import tool_checks
from ratchet._results.records import Case
from ratchet._revise import placing
from ratchet._revise.causes import group
from ratchet._revise.evidence import gather
from ratchet._revise.limits import Limits
from ratchet._revise.proposal import Edit, RefusalError
from ratchet._revise.reviser import request
from support.lab import Lab
from support.reviser import a_run, propose

KEY = "sk-" + "a1" * 15


def a_case(number, message, value=None, kind="equals", **more):
    checks = [{"type": kind, "value": value, "metric": "check"}] if value else []
    return Case(f"c{number}", "", number % 2 == 1, False, {"message": message, **more}, {}, checks)


def routing(kind="equals"):
    topics = ["bill", "bill", "parcel", "parcel"] * 15
    return [
        a_case(n, f"My {t}, {'x' * n}", f"{t}s", kind, shop="ours") for n, t in enumerate(topics)
    ]


def needing(mark, reply=lambda case: case.assertions[0]["value"]):
    """An agent that gets bills right, and the rest once its prompt has the mark."""

    def agent(text, case):
        right = mark in text or "bill" in case.input["message"]
        return a_run(case, None if right else "Wrong.", output=reply(case) if right else "bills")

    return agent


def examples(cases, agent, **options):
    return Lab(agent).improve(cases, reviser=False, **options)


@pytest.mark.parametrize("kind", ["equals", "icontains"])
def test_examples_need_no_reviser_and_show_only_what_tells_cases_apart(kind):
    ending = examples(routing(kind), needing('" -> parcels'))
    assert ending.confirmed
    assert ending.finalist.text.startswith('Start.\n\n## Examples\n\n"My parcel, x')
    assert "ours" not in ending.finalist.text


def test_examples_can_be_turned_off():
    lab = Lab(needing('" -> parcels'))
    lab.improve(routing(), examples=False)
    assert lab.texts == {"Start."}


def test_a_copied_case_earns_a_revision_nothing():
    def parrot(text, case):
        return a_run(case, None if json.dumps(case.input["message"]) in text else "Wrong.")

    assert examples(routing(), parrot).finalist.text == "Start."


def test_no_secret_template_or_held_out_input_becomes_an_example(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "open-sesame-123")
    unsafe = [KEY, "open-sesame-123", "[SHOP_TOKEN]", "{{ env.HOME }}", "<!-- locked -->", "twin"]
    cases = [a_case(100 + 2 * n, f"My parcel {x}", f"label{n}") for n, x in enumerate(unsafe)]
    lab = Lab(needing("never"))
    lab.improve([*routing(), *cases, a_case(201, "my  parcel TWIN.", "label")], reviser=False)
    tried = " ".join(lab.texts)
    assert "-> parcels" in tried
    assert [text for text in unsafe if text in tried] == []
    assert not any(json.dumps(c.input["message"]) in tried for c in routing() if c.holdout)


def test_the_var_that_holds_the_answer_is_the_reply_and_not_the_input():
    cases = [
        replace(a_case(n, case.input["message"], "{{label}}", label=f"team {n % 4 // 2}"))
        for n, case in enumerate(routing())
    ]
    ending = examples(cases, needing('x" -> team 1', lambda case: case.input["label"]))
    assert ending.confirmed


def test_json_is_shown_as_json():
    cases = [a_case(n, c.input["message"], {"n": {"m": n}}) for n, c in enumerate(routing())]
    assert examples(cases, needing('" -> {"n": {"m": ')).confirmed


def test_free_text_is_modelled_on_passing_replies_and_never_on_the_words_it_must_include():
    agent = needing("-> Dear customer,\n  About bills", lambda _: "Dear customer,\n\nAbout bills.")
    ending = examples(routing("icontains"), agent)
    assert ending.confirmed
    assert "-> parcels" not in ending.finalist.text


def test_a_passing_runs_tool_calls_are_part_of_its_example():
    def agent(text, case):
        steps = [
            UserStep(start=0, text=case.input["message"]),
            ToolStep(start=0, name="guess", role=None, arguments={}, error="No such tool."),
            ToolStep(start=0, name="look", role="read", arguments={"id": 1}),
            ModelStep(start=0, text="Done.", stop="done", usage=None, cost=None),
        ]
        run = needing('" -> look({"id": 1}), then Done.', str)(text, case)
        return replace(run, transcript=Transcript("", "m", {}, steps))

    assert examples([replace(case, assertions=()) for case in routing()], agent).confirmed


def test_a_lesson_is_asked_from_the_inputs_and_goes_beside_its_answer():
    lab = Lab(needing("- parcels (post)"), lesson="<think>Hm.</think> Inputs about post.")
    ending = lab.improve(routing(), "Pick one:\n- bills\n- parcels\n", examples=False)
    assert ending.finalist.text == "Pick one:\n- bills\n- parcels (post)\n"
    [question] = lab.questions
    assert "My parcel" in question
    assert "bill" not in question


def test_a_lesson_that_does_not_help_there_is_tried_in_the_list_without_another_call():
    lab = Lab(needing("## Lessons\n\n- Inputs about post -> parcels"), lesson="Inputs about post.")
    assert lab.improve(routing(), "Pick one:\n- bills\n- parcels\n", examples=False).confirmed
    assert len(lab.questions) == 1


@pytest.mark.parametrize("lesson", ["Use {{ code }}.", "{}", "word " * 99, ""])
def test_a_bad_lesson_costs_no_run(lesson):
    lab = Lab(needing("never"), lesson=lesson)
    lab.improve(routing(), examples=False)
    assert lab.texts == {"Start."}
    assert len(lab.questions) == 2


def test_a_question_hides_secrets():
    lab = Lab(needing("never"), lesson="Take care.")
    cases = [replace(c, input={"message": f"{c.input['message']} {KEY}"}) for c in routing()]
    lab.improve(cases, examples=False)
    assert lab.questions
    assert KEY not in " ".join(lab.questions)


def test_failures_are_grouped_by_answer_by_field_by_rule_and_by_check():
    wanted = {"day": "mon", "people": 2}
    runs = [a_run(a_case(2 * n, "", "spam"), f"Got {'x' * n}.") for n in range(4)]
    runs += [a_run(a_case(20 + 2 * n, "", f"only {n}"), f"Got {'x' * n}.") for n in range(3)]
    runs += [a_run(a_case(40 + 2 * n, "", wanted), "No.", output='{"day": "mon"}') for n in (0, 1)]
    runs += [replace(runs[0], id="", checks=[Check("care", False, "Paid. Rule: Ask first.")])]
    assert [(c.answer or c.rule or c.pattern, len(c.runs)) for c in group(runs)] == [
        ("spam", 4),
        ("", 3),
        ("The field `people` is wrong.", 2),
        ("Ask first.", 1),
    ]


def test_while_cases_fail_the_reviser_reasons_first_and_is_not_offered_unchanged():
    asked = request("Start.", "accuracy", gather([a_run(a_case(0, ""), "No.")], [], [], 2_000))
    assert next(iter(asked.schema["properties"])) == "rationale"
    assert "unchanged" not in asked.instructions + json.dumps(asked.schema)


def with_lesson(text, suffix=".md", line="- New."):
    return placing.with_prose(text, suffix, lambda old: placing.add(old, placing.LESSONS, line))


NEW = "## Lessons\n\n- New."
RULES = "## Rules\n\n```python\ndef rule(x): ...\n```\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Help.\n", f"Help.\n\n{NEW}\n"),
        (f"Help.\n\n{RULES}", f"Help.\n\n{NEW}\n\n{RULES}"),
        ("Help.\n\n## Lessons\n\n- Old.\n\nEnd.", "Help.\n\n## Lessons\n\n- Old.\n- New.\n\nEnd."),
        ("Help.\n\nQ: {{q}}\n\nAnswer:", f"Help.\n\n{NEW}\n\nQ: {{{{q}}}}\n\nAnswer:"),
        ("For {{shop}}.\n\nHelp.\n\nBe kind.", f"For {{{{shop}}}}.\n\nHelp.\n\nBe kind.\n\n{NEW}"),
        ("Say {{q}}", f"{NEW}\n\nSay {{{{q}}}}"),
        (
            "A.\n\n{% if x %}B\n\n{{q}}{% endif %}",
            f"A.\n\n{NEW}\n\n{{% if x %}}B\n\n{{{{q}}}}{{% endif %}}",
        ),
        (
            "<!-- locked -->\n## Lessons\n\n- Old.\n<!-- /locked -->",
            f"<!-- locked -->\n## Lessons\n\n- Old.\n<!-- /locked -->\n\n{NEW}",
        ),
    ],
)
def test_a_lesson_goes_in_its_list_before_the_cases_own_input_and_comes_out_again(before, after):
    assert with_lesson(before) == after
    assert placing.undo(after, Edit("", "- New.", "", ()), ".md") == before


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ('[{"role": "user", "content": "{{q}}"},\n {"role": "system", "content": "Hé."}]', ".json"),
        ("- role: user\n  content: '{{q}}'\n- content: Hé. # Why.\n  role: system\n", ".yaml"),
        ("- role: user\n  content: '{{q}}'\n- content: |-\n    Hé.\n\n  role: system\n", ".yaml"),
    ],
)
@given(line=st.text(st.characters(categories=["L", "P", "S"]), min_size=1))
def test_in_a_chat_prompt_it_goes_inside_the_system_message(text, suffix, line):
    read = json.loads if suffix == ".json" else yaml.safe_load
    assert read(with_lesson(text, suffix, f"- {line}")) == [
        {"role": "user", "content": "{{q}}"},
        {"role": "system", "content": f"Hé.\n\n## Lessons\n\n- {line}"},
    ]


def test_no_edit_may_remove_an_answer_that_cases_expect():
    runs = [a_run(case) for case in routing()]
    before = "Pick one:\n- bills\n- parcels\n"
    Limits(".md", 999).check(before, before.replace("- bills", "- bills, or fees"), runs)
    with pytest.raises(RefusalError, match="remove 'bills'"):
        Limits(".md", 999).check(before, before.replace("bills", "parcels"), runs)


def test_nor_one_whose_cases_have_not_run_yet():
    class Swaps(Lab):
        def complete(self, request):
            return Reply(propose(("- refunds", "- Care.")) if request.schema else "")

    lab = Swaps(needing("Care."))
    start = "Pick one:\n- bills\n- parcels\n- refunds\n"
    lab.improve([*routing(), a_case(114, "Money back", "refunds")], start, examples=False)
    assert (lab.fates, lab.texts) == (["refused", "refused"], {start})


def test_failures_that_lack_the_same_tool_have_one_cause():
    def failure(number, tool):
        case = replace(a_case(number, "Hi"), assertions=list(tool_checks([("tool", tool)])))
        return replace(a_run(case, "x"), checks=[Check("expected tool", False, f"Case {number}.")])

    causes = group([failure(0, "refund"), failure(2, "look"), failure(4, "refund")])
    assert [(cause.answer, len(cause.runs)) for cause in causes] == [
        ("call refund", 2),
        ("call look", 1),
    ]
