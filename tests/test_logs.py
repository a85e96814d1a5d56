"""`ratchet cases`."""

import csv
import json
from random import Random

import pytest

from ratchet import InputError
from ratchet._logs.command import draft_cases
from ratchet._logs.grouping import grouped, words_of
from ratchet.project import read_cases
from support.helpdesk import REVISER
from support.model_server import KEY, Say


def talk(message, reply, *tools):
    calls = [{"id": name, "function": {"name": name, "arguments": "{}"}} for name in tools]
    acted = [{"role": "assistant", "content": None, "tool_calls": calls}] * bool(tools)
    return [{"role": "user", "content": message}, *acted, {"role": "assistant", "content": reply}]


def drafted(tmp_path, rows, count=50, suffix=".jsonl"):
    log, out = tmp_path / f"log{suffix}", tmp_path / "cases.yaml"
    with log.open("w", encoding="utf-8-sig", newline="") as file:
        if suffix == ".csv":
            table = csv.DictWriter(file, {name: 0 for row in rows for name in row}, delimiter=";")
            table.writeheader()
            table.writerows(rows)
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)
    return draft_cases([log], out, count, None), read_cases(out)


def tools(test):
    return [check["config"]["tool"] for check in test["assert"]]


def test_flagged_come_first_and_near_duplicates_make_one_case(tmp_path):
    rows = [
        *(
            {"messages": talk(f"Where is my parcel A{n}?", "Near.", "look"), "rating": 5}
            for n in range(9)
        ),
        {"messages": talk("Do you sell cards?", "Yes."), "rating": 3},
        {"messages": talk("Please cancel order 1 for me", "Done.", "look", "cancel"), "rating": 4},
        {"messages": talk("please cancel order 2 for me!", "Done.", "look"), "rating": 1},
        {"messages": talk("Hello?", "Hi.")[:1]},
    ]
    report, tests = drafted(tmp_path, rows, count=2)
    assert (report.conversations, report.unanswered, report.groups, report.flagged) == (13, 1, 3, 1)
    assert [(test["vars"]["message"], tools(test)) for test in tests] == [
        ("please cancel order 2 for me!", ["look", "cancel"]),
        ("Where is my parcel A0?", ["look"]),
    ]
    assert all(test["metadata"]["split"] in ("train", "holdout") for test in tests)


def test_the_tools_that_a_flagged_run_called_too_are_no_check(tmp_path):
    rows = [{"messages": talk("Hi", "No.", "look"), "passed": passed} for passed in (True, False)]
    report, [test] = drafted(tmp_path, rows)
    assert (test["assert"], report.unchecked) == ([], [test["metadata"]["id"]])


def test_a_later_turn_comes_with_its_history_and_without_secrets(tmp_path):
    messages = [*talk(f"My key is {KEY}", "Noted.", "save"), *talk("=Use it", "Used.", "use")]
    _, [test] = drafted(tmp_path, [[*messages, *talk("Thanks", "Bye.")]])
    given = test["metadata"]["input"]
    assert (given["message"], tools(test)) == ("=Use it", ["use"])
    assert [message["role"] for message in given["history"]] == [
        "user",
        "assistant",
        "tool",
        "assistant",
    ]
    assert KEY not in json.dumps(test)


ANTHROPIC = [{"role": "user", "content": [{"type": "text", "text": "Où?"}]}, *talk("", "No.")[1:]]
SHARE_GPT = [{"from": "human", "value": "Où?"}, {"from": "gpt", "value": "No."}]
CHOICES = {"choices": [{"message": talk("", "No.")[1]}]}


@pytest.mark.parametrize(
    ("suffix", "rows"),
    [
        (".jsonl", [{"messages": ANTHROPIC, "flagged": True}]),
        (".jsonl", [{"conversations": SHARE_GPT, "metadata": {"feedback": "thumbs_down"}}]),
        (".jsonl", [{"request": {"messages": ANTHROPIC[:1]}, "response": CHOICES, "score": 0.1}]),
        (".csv", [{"Question": "Où?", "Answer": "No.", "Flag": "rude"}]),
        (".csv", [{"messages": json.dumps(ANTHROPIC), "Thumbs": "-1"}]),
        (
            ".csv",
            [{"id": 1, **talk("Où?", "")[0]}, {"id": 1, **talk("", "No.")[1], "passed": "no"}],
        ),
    ],
)
def test_each_common_shape_gives_the_same_case(tmp_path, suffix, rows):
    report, [test] = drafted(tmp_path, rows, suffix=suffix)
    assert (test["vars"], report.flagged_cases) == ({"message": "Où?"}, 1)


@pytest.mark.parametrize(
    ("row", "why"),
    [({"a": 1}, "line 1 is not a conversation"), ({"messages": [1]}, "line 1 has a")],
)
def test_a_row_that_cannot_be_read_is_named(tmp_path, row, why):
    with pytest.raises(InputError, match=why):
        drafted(tmp_path, [row])


def test_texts_that_differ_by_a_word_are_grouped_and_others_are_not():
    luck = Random(0)
    vocabulary = ["".join(luck.choices("abcdefgh", k=6)) for _ in range(500)]
    texts = [luck.sample(vocabulary, 15) for _ in range(100)]
    texts += [[*words[1:], "please"] for words in texts]
    groups = grouped(words_of(" ".join(words)) for words in texts)
    assert [group.members for group in groups] == [[n, n + 100] for n in range(100)]


def test_a_drafted_check_is_marked_and_kept_only_if_it_tells_the_replies_apart(project, server):
    rows = [
        {"input": "Returns?", "output": o, "passed": "30" in o}
        for o in ("For 30 days.", "For ever.")
    ]
    project.write("log.jsonl", "\n".join(map(json.dumps, rows)))
    values = ["30 days", "For", "a week"]
    server.script(
        Say(json.dumps({"checks": [{"kind": "must contain", "value": v} for v in values]}))
    )

    report = project.report("cases", "log.jsonl", "--out", "cases.yaml", *REVISER)

    [test] = read_cases(project.path / "cases.yaml")
    assert (report["checks_drafted"], test["assert"][0]["value"]) == (3, "30 days")
    assert test["metadata"]["model_written"] == ["must contain: 30 days"]
    assert project.ratchet("cases", "log.jsonl", "--out", "cases.yaml").returncode == 2
