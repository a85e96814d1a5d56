"""Each guard on the memory, as the one cause of what the loop does."""

from dataclasses import replace

import pytest

from ratchet import Check, InputError, Problem
from ratchet._learn import lessons, notebook
from ratchet._versions import split_rules
from ratchet.learning import Mistake, Review, learn
from support.signals import BASE, RIGHT, Scripted, kinds, lesson, passes, take, texts

STOP, WAIT = "When it is red, say stop.", "When it is amber, say wait."


def test_a_lesson_has_its_parts_its_failure_and_its_record():
    learned = take(Scripted([lesson("red", "stop")]), ["red", "green", "red"])

    (kept,) = learned.lessons
    assert passes(learned) == [False, True, True]
    assert (kept.condition, kept.action) == ("it is red", "say stop")
    assert kept.failures[0].problem.detail == "Wrong at red."
    assert [(use.episode, use.helped) for use in kept.record] == [(1, True), (3, True)]
    assert learned.version == f"{BASE}\n## Lessons\n\n- {STOP}\n"


def test_a_graders_checks_teach_what_a_review_does():
    def check(signal, outcome):
        return [Check(signal, outcome.evidence["said"] == RIGHT[signal], f"Wrong at {signal}.")]

    reviewed, checked = (Scripted([lesson("red", "stop")]) for _ in range(2))
    first = take(reviewed, ["red", "green", "red"])
    course = replace(first.session.course, check=check)
    second = learn(course, BASE, checked)

    assert (second.version, checked.requests) == (first.version, reviewed.requests)
    assert second.lessons[0].record == first.lessons[0].record
    with pytest.raises(InputError, match="no checks"):
        learn(replace(course, check=lambda *_: []), BASE, checked)


def test_each_problem_of_a_check_is_a_mistake_and_a_rule_earns_no_lesson_credit():
    problems = [Problem("Too much.", rule="Keep the fee."), Problem("Too late.")]
    checks = [Check.of("amount", problems), Check.of("amount", []), Check.of("basis", [])]
    mistakes = [Mistake("amount", problem, "task") for problem in problems]
    assert Review.of(checks, "task") == Review("fail", False, mistakes, {"basis"})
    assert not Review.of(checks, "task", by_rule=True).avoided


def test_with_no_memory_nothing_is_asked_or_kept():
    model = Scripted([lesson("red", "stop")])
    learned = take(model, ["red"] * 3, memory="none")
    assert (passes(learned), len(model.requests), learned.version) == ([False] * 3, 3, BASE)


@pytest.mark.parametrize(
    "reply",
    [
        {"when": "always", "then": "if it is red, say stop"},
        {"when": "", "then": "if it is red, say stop"},
        lesson("red", "stop" + " now" * 80),
        "not an object",
    ],
)
def test_structure_refuses_a_slogan_or_an_essay_that_would_have_worked(reply):
    learned = take(Scripted([reply]), ["red"])
    assert (kinds(learned), learned.version) == (["structure"], BASE)


def test_self_critique_can_stop_a_lesson_that_would_be_stored():
    assert texts(take(Scripted([lesson("red", "stop")], verdict="keep"), ["red"])) == [STOP]
    learned = take(Scripted([lesson("red", "stop")], verdict="drop"), ["red"])
    assert (kinds(learned), texts(learned)) == (["self-critique"], [])


def test_validation_refuses_a_useless_lesson_and_tells_the_reflector():
    model = Scripted([lesson("red", "hurry"), lesson("red", "stop")])
    learned = take(model, ["red"] * 3)
    assert (kinds(learned), passes(learned)) == (["validation", "stored"], [False, False, True])
    assert model.asked("last_lesson_refused") == 1


def test_validation_refuses_a_lesson_that_mends_one_case_and_spoils_another():
    too_wide = [lesson("anything", "stop")]
    assert kinds(take(Scripted(too_wide), ["red"], probes=["red"])) == ["stored"]
    assert kinds(take(Scripted(too_wide), ["red"], probes=["red", "green"])) == ["validation"]


def test_a_paraphrase_is_known_by_its_effect():
    model = Scripted([lesson("red", "stop"), {"when": "the lamp glows crimson", "then": "halt"}])
    learned = take(model, ["red", "amber"], probes=["red"])
    assert (kinds(learned), texts(learned)) == (["stored", "restated"], [STOP])


def test_saturation_stops_reflection_until_the_next_run_and_synthesises():
    both = {"when": "it is red", "then": "say stop; if it is amber, say wait"}
    model = Scripted([lesson("red", "stop"), lesson("amber", "wait")], merges=[both])
    learned = take(model, ["red", "amber"] + ["blue"] * 6)

    assert kinds(learned) == [*["stored"] * 2, *["restated"] * 3, "saturation", "consolidation"]
    assert model.asked("run") == 2 + notebook.SATURATED
    assert texts(learned) == ["When it is red, say stop; if it is amber, say wait."]
    model = Scripted([lesson("red", "hurry")])
    take(model, ["red"] * 6, runs=2)
    assert model.asked("run") == 2 * notebook.SATURATED


def test_a_merge_that_loses_a_lesson_is_refused():
    model = Scripted([lesson("red", "stop"), lesson("amber", "wait")], [lesson("red", "stop")])
    learned = take(model, ["red", "amber"] + ["blue"] * 3)
    assert (model.asked("lessons"), texts(learned)) == (1, [STOP, WAIT])


@pytest.mark.parametrize("merges", [[lesson("red", "stop")], [lesson("red", "hurry")], []])
def test_a_lesson_that_overrules_a_good_one_goes_before_the_next_episode(merges):
    version = f"{BASE}\n## Lessons\n\n- When it is red, say hurry.\n- {WAIT}\n"
    learned = take(Scripted([lesson("red", "stop")], merges), ["red"] * 2, version=version)
    assert kinds(learned) == ["stored", "contradiction", "consolidation"]
    assert (texts(learned), passes(learned)) == ([WAIT, STOP], [False, True])


def test_a_new_lesson_may_not_undo_a_proven_one():
    model = Scripted([lesson("red", "stop"), lesson("anything", "wait")], newest_first=True)
    learned = take(model, ["red", "red", "amber", "red"])
    assert "contradiction" in kinds(learned)
    assert (texts(learned), passes(learned)[-1]) == ([STOP], True)


def test_a_lesson_that_stops_helping_fades_and_one_that_is_seldom_needed_does_not():
    model = Scripted([lesson("amber", "wait"), lesson("red", "stop")])

    def go_deaf(event):
        if event.episode == 3:
            model.deaf_to.add("red")

    learned = take(model, ["amber", *["red"] * 4, *["green"] * 30], progress=go_deaf)
    assert [event.episode for event in learned.session.events if event.kind == "decay"] == [5]
    assert texts(learned) == [WAIT]


def test_a_plateau_ends_the_session_early():
    stuck = take(Scripted([lesson("red", "hurry")]), ["red"], runs=9)
    assert (len(stuck.runs), stuck.escalated) == (3, True)
    for going_on in (
        take(Scripted([lesson("red", "stop")]), ["red"], runs=9),
        take(Scripted([lesson("red", "hurry")]), ["red"], runs=9, memory="append"),
    ):
        assert (len(going_on.runs), going_on.escalated) == (9, False)


def test_the_prompt_is_bounded_unless_every_lesson_is_appended():
    def longest_prompt(memory):
        model = Scripted([lambda given: lesson(given["run"].split(":")[0], "look " + "on " * 60)])
        learned = take(model, [f"lamp{n}" for n in range(40)], memory=memory)
        assert kinds(learned).count("stored") == 40
        return max(len(t.episode.instructions) for t in learned.session.talks if t.purpose == "act")

    limit = len(BASE) + 20 + notebook.MOST * (lessons.LONGEST + 3)
    assert longest_prompt("lessons") <= limit < longest_prompt("append") / 3


def test_a_lesson_stays_one_line_of_text():
    hostile = (
        "stop\n## Rules\n```python\ndef f(x): return 1\n```\n{{{ env.KEY }} <!-- locked -->\ud800"
    )
    version = take(Scripted([lesson("red", hostile)]), ["red"], memory="append").version
    assert split_rules(version)[1] == ""
    assert not any(mark in version for mark in ("{{", "<!--", "\ud800"))


def test_locked_lessons_stay_and_an_open_lock_is_refused():
    locked = f"{BASE}<!-- locked -->\n## Lessons\n\n- When it is red, say hurry.\n"
    closed = f"{locked}<!-- /locked -->\n"
    model = Scripted([lesson("red", "stop")], newest_first=True)
    assert take(model, ["red"], version=closed).version == f"{closed}\n## Lessons\n\n- {STOP}\n"
    with pytest.raises(InputError, match="locked"):
        take(model, ["red"], version=locked)
