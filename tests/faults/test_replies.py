"""Replies that are legal JSON, yet hold what cannot be encoded, stored or added up."""

import json

import pytest

from ratchet import Conversation, Outcome, Provider, Tool, ToolError, ToolSpec
from ratchet._results.rows import read_run
from support.model_server import KEY, MODELS, Raw, Say
from support.reviser import a_case

NUMBER = {"type": "object", "properties": {"n": {"type": "number"}}}


def look(**arguments):
    raise ToolError(f"The shop refused {KEY}")


def agent(episode, _):
    answer = Conversation(episode, [Tool(ToolSpec("look", "", NUMBER), look)], NUMBER).say("Hi")
    return Outcome(answer.ending, {"value": answer.value})


@pytest.fixture(params=MODELS)
def respond(request, server, monkeypatch):
    monkeypatch.setenv("RATCHET_MODEL", request.param)
    context = {"prompt": {"raw": "Help."}, "test": {"metadata": {"input": None}}}
    return lambda: Provider(agent)("", {}, context)


@pytest.mark.parametrize(
    "text",
    [
        '{"a": "half \ud800"}',
        '{"a": "half \\ud800"}',
        '{"n": 1e999}',
        '{"a": -1e999, "b": NaN}',
        '{"n": ' + "9" * 400 + "}",
        '{"a": ' + "[" * 900 + "]" * 900 + "}",
        f'{{"a": "{KEY}"}}',
    ],
    ids=["surrogate", "escaped surrogate", "1e999", "not finite", "huge", "deep", "key"],
)
def test_such_a_reply_is_graded_and_keeps_its_cost(server, respond, text):
    server.script(Say(text, calls=[("look", text), ("look", {})]), Say(text), Say("{}"))
    response = respond()
    assert "error" not in response
    assert (response["output"]["summary"], response["cost"] > 0) == ("answered", True)
    assert KEY.encode() not in json.dumps(response, allow_nan=False, ensure_ascii=False).encode()


def test_a_number_that_is_not_finite_in_the_body_itself(server, respond):
    server.script(Say(calls=[("look", {"n": float("inf")})]), Say("{}"))
    response = respond()
    assert response["output"]["summary"] == "answered"
    json.dumps(response, allow_nan=False)


@pytest.mark.parametrize("count", ["many", -5, float("inf")])
def test_garbage_for_usage_is_an_invalid_run_that_keeps_the_earlier_cost(server, respond, count):
    names = ("input_tokens", "output_tokens", "prompt_tokens", "completion_tokens")
    body = {"output": [], "content": [], "choices": [{"message": {"content": "{}"}}]}
    server.script(Say(""), Raw(200, body | {"usage": dict.fromkeys(names, count)}))
    response = respond()
    assert "unreadable reply" in response["error"]
    assert response["cost"] > 0


@pytest.mark.parametrize("amount", ["0.01", -1, float("nan"), [1]])
def test_what_another_provider_reports_as_an_amount_is_unknown_unless_it_is_one(amount):
    response = {"output": "x", "cost": amount, "tokenUsage": {"total": amount}}
    grading = {"pass": True, "componentResults": [{"pass": True}]}
    row = {"id": "1", "success": True, "response": response, "gradingResult": grading}
    run = read_run(row | {"latencyMs": amount}, None, a_case("a"))
    assert (run.status, run.cost, run.usage, run.seconds) == ("passed", None, None, None)
