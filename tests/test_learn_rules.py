"""Rules: the sandbox, the proof, and the search, on tic-tac-toe."""

import json
from dataclasses import replace
from functools import cache
from random import Random

import pytest

from ratchet import Episode, InputError, Reply, StandIn, apply_rules
from ratchet._learn import rulebook
from ratchet._learn.rulebook import Rulebook
from ratchet._rules import sandbox
from ratchet._rules.source import Rule, RuleError, read_rule, read_section, write_section
from ratchet._versions import split_rules
from ratchet.learning import learn
from support.odds import exact_odds
from support.project import ROOT
from tictactoe import checker, learner, referee, standin
from tictactoe.board import EMPTY, free_cells, winning_cells
from tictactoe.learning import course
from tictactoe.tree import BOARDS

BASELINE = (ROOT / "agents/tictactoe/instructions/baseline.md").read_text()


def source(body, signature="rule(position)"):
    return f'def {signature}:\n    """A rule."""\n    ' + body.replace("\n", "\n    ")


def taking(name, test):
    body = f'for move in position["moves"]:\n    if {test}:\n        return move["cell"]'
    return read_rule(source(body, f"{name}(position)"), "model")


WIN, BLOCK = taking("win", '"OO" in move["lines"]'), taking("block", '"XX" in move["lines"]')

BAD = {
    "ran for more than": source("while True:\n    pass"),
    "needed more than": source('heap = []\nwhile True:\n    heap.append("x" * 100_000)'),
    "may not use open": source('return open("notes.txt").read()'),
    "may not import": source("import random\nreturn random.randrange(9)"),
    "no default": source("seen.append(1)\nreturn len(seen)", "rule(position, seen=[])"),
    "may not keep state": source("global calls\ncalls = 1"),
    "nothing outside it": "seen = []\n" + source("seen.append(1)"),
    "may not use rule": source("return rule(position)"),
    "may not use exec": source('def hide(exec):\n    pass\nexec("1")'),
    "plays 4, which is not a free cell": source("return 4"),
    "plays True, which is not a free cell": source("return True"),
    "plays [0], which is not a free cell": source("return [0]"),
    "ZeroDivisionError": source("return 1 // 0"),
    "not valid Python": "def rule(:",
    "at most 1,500": source("return " + "0 + " * 400 + "0"),
    "may not contain ```": source('return None if "```" else 0'),
    "needs a docstring": "def rule(position):\n    return None",
    "improves nothing": source("return None"),
}


@pytest.fixture(autouse=True)
def _short_time_limit(monkeypatch):
    monkeypatch.setitem(sandbox._LIMITS, "max_feed_duration_secs", 1)


def policy(rules):
    """What the rules play, worked out apart from the verifier."""

    @cache
    def cells(board):
        ruling = sandbox.first_ruling(write_section(rules), learner.position(board))
        return [ruling.answer] if ruling else free_cells(board)

    return cells


@pytest.mark.parametrize(("cause", "code"), BAD.items(), ids=list(BAD))
def test_a_bad_rule_is_refused_with_its_cause(cause, code):
    book = Rulebook(course.verifier)
    with pytest.raises(RuleError) as refusal:
        book.offer(read_rule(code, "model"))
    assert cause in str(refusal.value)
    book.offer(WIN)
    assert book.rules == [WIN]


def test_the_sandbox_has_no_files_even_for_code_that_skipped_the_form_check(tmp_path):
    note = tmp_path / "note.txt"
    note.write_text("4")
    with pytest.raises(RuleError, match="failed"):
        sandbox.answers(
            Rule("rule", "", source(f"return open({str(note)!r}).read()"), "model"), [0]
        )


def test_one_rule_cannot_change_what_the_next_one_sees():
    meddler = read_rule(source('position["moves"].clear()'), "model")
    episode = Episode(None, "", write_section([meddler, WIN]))
    assert apply_rules(episode, learner.position("OO.XX....")).answer == 2


def test_a_refusal_gives_a_true_counter_example_and_order_mends_it():
    book = Rulebook(course.verifier)
    with pytest.raises(rulebook.RefutedError) as refusal:
        book.offer(BLOCK)
    assert winning_cells(refusal.value.counter_example.task["board"], "O")

    book.offer(WIN)
    book.offer(BLOCK)
    assert book.rules == [WIN, BLOCK]
    assert book.verifier.outcome(book.answers) == pytest.approx(
        exact_odds(policy(book.rules))._asdict()
    )


def test_a_move_that_raises_the_chance_of_losing_is_refused_though_it_is_sound():
    book = Rulebook(course.verifier, [WIN, BLOCK])
    edge = read_rule(source('return 1 if position["turn"] == 1 else None'), "model")
    with pytest.raises(RuleError, match=rf"On {EMPTY} it plays 1, and the chance of losing rises"):
        book.offer(edge)


def test_rules_are_replaced_and_reordered():
    late_win = taking("late_win", '"OO" in move["lines"] and position["turn"] > 3')
    book = Rulebook(course.verifier, [late_win])
    book.offer(WIN)
    assert book.rules == [WIN]

    corner = taking("corner", 'position["turn"] == 1 and move["kind"] == "corner"')
    centre = taking("centre", 'position["turn"] == 1 and move["kind"] == "centre"')
    book = Rulebook(course.verifier, [WIN, BLOCK, centre, corner])
    assert book.answers[0] == 4
    book.offer(corner)
    assert book.answers[0] == 0


def test_the_list_has_a_limit(monkeypatch):
    monkeypatch.setattr(rulebook, "MOST", 1)
    with pytest.raises(RuleError, match="more than 1 rules"):
        Rulebook(course.verifier, [WIN]).offer(BLOCK)


def test_a_section_reads_back_and_an_unsafe_parent_is_refused():
    section = write_section([WIN, BLOCK])
    assert [r.source for r in read_section(section.replace("\n", "\r\n"))] == [
        WIN.source,
        BLOCK.source,
    ]
    with pytest.raises(InputError, match="fail verification"):
        learn(course, f"{BASELINE}\n{write_section([BLOCK])}")


def test_the_checker_counts_a_missed_chance_and_reaches_the_ceiling():
    assert len(BOARDS) == 2423
    assert exact_odds(checker.right_cells) == pytest.approx((0.234755, 0.765245, 0), abs=1e-6)
    assert [checker.label_of(EMPTY, cell) for cell in (4, 1)] == [None, "missed chance"]


class RandomPlayer:
    """Plays any free cell, and never writes a lesson."""

    name = "random"

    def __init__(self):
        self._chance = Random(0)

    def complete(self, request):
        free = request.messages[0].text.partition("Free cells: ")[2].partition(".")[0]
        return Reply(f'{{"cell": {self._chance.choice(free.split(", "))}}}')


@pytest.mark.parametrize(("model", "seed"), [(None, 1), (RandomPlayer(), 2)])
def test_rules_reach_the_target_and_end_the_calls(model, seed):
    learned = learn(course, BASELINE, model, seed=seed)

    odds = exact_odds(policy(read_section(split_rules(learned.version)[1])))
    assert odds.loss == 0
    assert odds.win >= 0.23
    assert learned.runs[-1][-1].rules_alone == pytest.approx(odds._asdict())
    assert len(learned.rules) <= 10
    assert not learned.lessons
    assert max(talk.number for talk in learned.session.talks if talk.episode.steps) <= 24


def test_without_a_recorded_mistake_the_search_finds_nothing():
    assert list(course.verifier.search([], [])) == []


class Coder:
    """Plays as the stand-in does, learns to take a win, and then writes the rules it is given."""

    name = "coder"

    def __init__(self, *rules):
        self.rules, self.shown = list(rules), []

    def complete(self, request):
        if "cell" in request.schema["properties"]:
            return StandIn(standin.player).complete(request)
        reply = {"when": "a cell completes a line", "then": "take it"}
        if "code" in request.schema["properties"]:
            self.shown.append(json.loads(request.messages[0].text).get("refused"))
            reply = {"code": self.rules.pop(0)}
        elif "verdict" in request.schema["properties"]:
            reply = {"objection": "None.", "verdict": "keep"}
        return Reply(json.dumps(reply))


@pytest.mark.parametrize("cause", [*list(BAD)[:6], "plays 4, which is not a free cell"])
def test_the_loop_goes_on_after_a_bad_rule_and_promotes_the_models_next(cause):
    winnable = [{"board": board} for board in ("OO.XX....", "O.O.X.X..", "OX.OX....", "XO.XO....")]
    drill = replace(course, tasks=lambda *_: winnable, runs=1)
    model = Coder(BAD[cause], WIN.source)
    learned = learn(drill, BASELINE, model)

    assert cause in model.shown[1]
    assert learned.rules[0] == WIN
    assert "Lessons" not in learned.version
    episode = Episode(None, *split_rules(learned.version))
    assert referee.run(episode, winnable[0]).evidence["by_rule"] == {"OO.XX....": "win"}
