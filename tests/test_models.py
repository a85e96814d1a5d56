"""The real SDKs against a loopback server."""

import json
from dataclasses import replace
from email.utils import formatdate

import pytest

from ratchet import (
    Conversation,
    Episode,
    InputError,
    ModelError,
    Request,
    Settings,
    Tool,
    ToolResult,
    ToolSpec,
    Usage,
    UserMessage,
    connect,
    object_schema,
)
from ratchet._errors import ModelUnavailableError
from support.model_server import KEY, MODELS, Raw, Say

SHAPE = object_schema({"id": {"type": "string"}})
HELLO = Request("Be brief.", [UserMessage("Hello")])
WITH_TOOLS = Request("Be brief.", [UserMessage("Hello")], [ToolSpec("look", "Look.", SHAPE)], SHAPE)
SOON = {"retry-after-ms": "1"}

every_api = pytest.mark.parametrize("name", MODELS)


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("openai:m", "openai:responses:m"),
        ("openai:ft:base:org", "openai:responses:ft:base:org"),
        ("openai:chat:m", "openai:chat:m"),
        ("anthropic:m", "anthropic:messages:m"),
        ("ollama:llama:8b", "ollama:chat:llama:8b"),
        ("ollama:chat:llama:8b", "ollama:chat:llama:8b"),
    ],
)
def test_models_are_named_as_in_promptfoo(server, short, full):
    assert connect(short).name == full


@pytest.mark.parametrize("name", ["gpt-6.1-sol", "google:m", "openai:", "openai:chat", ""])
def test_an_unknown_name_lists_the_forms(name):
    with pytest.raises(InputError, match="Use openai:M,"):
        connect(name)


@every_api
def test_a_missing_key_is_named(server, monkeypatch, tmp_path, name):
    variable = f"{name.partition(':')[0].upper()}_API_KEY"
    monkeypatch.delenv(variable)
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(InputError, match=variable):
        connect(name)


@pytest.mark.parametrize(
    ("variable", "value"),
    [("RATCHET_EFFORT", "huge"), ("RATCHET_TIMEOUT", "nan"), ("RATCHET_MAX_TOKENS", "1k")],
)
def test_a_bad_setting_is_named(server, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(InputError, match=variable):
        connect(MODELS[0])


@pytest.mark.parametrize(
    ("name", "cost"),
    [
        (MODELS[0], (100 * 2 + 30 * 0.1 + 20 * 2.5 + 10 * 10) / 1e6),
        (MODELS[1], (100 * 2 + 30 * 0.1 + 20 * 2.5 + 10 * 10) / 1e6),
        (MODELS[2], (100 * 1 + 30 * 0.1 + 20 * 1.25 + 10 * 5) / 1e6),
        ("openai:unheard-of", None),
        ("ollama:gpt-6.1-sol", None),
    ],
)
def test_tokens_are_split_alike_and_priced(server, name, cost):
    server.script(Say("Hi"))
    reply = connect(name).complete(HELLO)
    assert (reply.text, reply.stop) == ("Hi", "done")
    assert reply.usage == Usage(input=100, cache_read=30, cache_write=20, output=10)
    assert reply.cost == pytest.approx(cost)


def test_unreported_usage_is_unknown(server):
    server.script(Raw(200, {"choices": [{"message": {"content": "Hi"}}]}))
    reply = connect(MODELS[1]).complete(HELLO)
    assert (reply.text, reply.usage, reply.cost) == ("Hi", None, None)


def test_each_api_is_sent_the_schema_the_effort_and_its_cache_hint(server):
    server.script(Say("{}"))
    for name in MODELS:
        connect(name, Settings(effort="low", max_tokens=50_000)).complete(WITH_TOOLS)
    responses, chat, messages = server.requests

    assert responses["text"]["format"]["schema"] == responses["tools"][0]["parameters"] == SHAPE
    assert (responses["reasoning"], responses["store"]) == ({"effort": "low"}, False)
    assert responses["prompt_cache_key"]
    connect(MODELS[1]).complete(replace(WITH_TOOLS, tools=()))
    assert server.requests[-1]["response_format"]["json_schema"]["schema"] == SHAPE
    assert (chat["reasoning_effort"], chat["max_completion_tokens"]) == ("low", 50_000)
    shape = {"type": "json_schema", "schema": SHAPE}
    assert messages["output_config"] == {"format": shape, "effort": "low"}
    assert messages["system"][0]["cache_control"] == messages["cache_control"]


@every_api
def test_effort_is_sent_only_when_set(server, name):
    server.script(Say("Hi"))
    connect(name).complete(HELLO)
    assert "effort" not in json.dumps(server.requests)


def test_ollama_gets_no_openai_key_and_stays_free_to_call_tools(server):
    server.script(Say("Hi"))
    connect("ollama:m").complete(WITH_TOOLS)
    assert KEY not in str(server.headers[0])
    assert "response_format" not in server.requests[0]
    assert "max_tokens" in server.requests[0]


@pytest.mark.parametrize("name", [MODELS[0], MODELS[2]])
def test_reasoning_goes_back_with_the_results_of_parallel_calls(server, name):
    server.script(Say(calls=[("look", {"id": "a"}), ("look", {"id": "b"})]), Say("Done"))
    model = connect(name)
    reply = model.complete(WITH_TOOLS)
    results = [ToolResult(call.id, f"found {call.parsed()['id']}") for call in reply.calls]
    model.complete(Request("Be brief.", [*HELLO.messages, reply, *results]))

    sent = server.requests[1]
    assert all(text in json.dumps(sent) for text in ("sealed", "found a", "found b"))
    if "messages" in sent:
        assert [turn["role"] for turn in sent["messages"]] == ["user", "assistant", "user"]


@every_api
def test_a_cut_off_reply_says_so_and_keeps_its_cost(server, name):
    server.script(Say('{"id": "A', cut_off=True))
    reply = connect(name).complete(HELLO)
    assert reply.stop == "cut_off"
    assert reply.cost > 0


@every_api
@pytest.mark.parametrize("wait", ["86400", formatdate(4_000_000_000, usegmt=True)])
def test_a_long_retry_after_stops_at_once(server, name, wait):
    server.script(Raw(429, {"error": {"message": "Slow down"}}, {"retry-after": wait}))
    with pytest.raises(ModelUnavailableError, match=r"Slow down\. It asks for a wait"):
        connect(name).complete(HELLO)
    assert len(server.requests) == 1


@every_api
def test_one_429_is_retried(server, name):
    server.script(Raw(429, {}, SOON), Say("Hi"))
    assert connect(name).complete(HELLO).text == "Hi"


@every_api
def test_retries_are_bounded(server, name):
    server.script(Raw(500, "Oops", SOON))
    with pytest.raises(ModelError, match="answered 500: Oops") as caught:
        connect(name).complete(HELLO)
    assert len(server.requests) == 3
    assert not isinstance(caught.value, ModelUnavailableError)


@every_api
def test_a_slow_server_times_out(server, name):
    server.script(Raw(200, {}, delay=2))
    with pytest.raises(ModelError, match="timed out"):
        connect(name, Settings(timeout=0.1, retries=0)).complete(HELLO)


@every_api
def test_an_error_body_under_200_is_an_error(server, name):
    server.script(Raw(200, {"error": {"message": "Upstream is overloaded"}}))
    with pytest.raises(ModelError, match="Upstream is overloaded"):
        connect(name).complete(HELLO)


@every_api
@pytest.mark.parametrize("body", ["<html>", "", "{}", "[]", "null", '{"choices": []}'])
def test_a_body_of_the_wrong_shape_is_an_error(server, name, body):
    server.script(Raw(200, body))
    with pytest.raises(ModelError, match="unreadable"):
        connect(name).complete(HELLO)


@every_api
@pytest.mark.parametrize(("status", "fix"), [(401, "API key"), (404, "model's name")])
def test_a_refused_key_or_model_is_one_line_without_the_key(server, name, status, fix):
    server.script(Raw(status, {"error": {"message": f"No luck\nwith {KEY}"}}))
    with pytest.raises(ModelUnavailableError, match=fix) as caught:
        connect(name).complete(HELLO)
    assert KEY not in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "status", "error"),
    [
        (MODELS[0], 429, {"type": "insufficient_quota", "code": "spend_limit_reached"}),
        (
            MODELS[2],
            400,
            {"type": "invalid_request_error", "message": "Your credit balance is low"},
        ),
        (MODELS[2], 402, {"type": "billing_error"}),
        (MODELS[2], 400, {"message": "You have reached your specified API usage limits."}),
        (MODELS[1], 429, {"code": "project_spend_limit_exceeded"}),
        (MODELS[0], 200, {"code": "server_error", "type": "insufficient_quota"}),
    ],
)
def test_an_empty_account_stops_the_calls(server, name, status, error):
    server.script(Raw(status, {"error": error}))
    with pytest.raises(ModelUnavailableError, match="credit"):
        connect(name).complete(HELLO)
    assert len(server.requests) == 1


def test_another_server_gets_its_reasoning_back_and_no_schema_beside_tools(server):
    call = {"id": "c", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    call["extra_content"] = {"google": {"thought_signature": "sealed"}}
    message = {"role": "assistant", "reasoning_content": "Hm.", "tool_calls": [call]}
    server.script(Raw(200, {"choices": [{"message": message, "finish_reason": "tool_calls"}]}))
    model, shape = connect(MODELS[1]), {"type": "object"}
    reply = model.complete(Request("", [UserMessage("Hi")], [ToolSpec("look", "", shape)], shape))
    model.complete(Request("", [UserMessage("Hi"), reply, ToolResult("c", "Seen.")]))
    assert "response_format" not in server.requests[0]
    assert server.requests[1]["messages"][2] == message | {"content": None}


def test_reasoning_goes_back_with_a_plain_reply_too(server):
    message = {"role": "assistant", "content": "Which order?", "reasoning_content": "Hm."}
    server.script(Raw(200, {"choices": [{"message": message}]}))
    reply = connect(MODELS[1]).complete(WITH_TOOLS)
    connect(MODELS[1]).complete(replace(WITH_TOOLS, messages=[reply, UserMessage("A1")]))
    assert server.requests[1]["messages"][1] == message


@pytest.mark.parametrize("reason", ["error", "abort", "insufficient_system_resource"])
def test_a_reply_that_the_server_broke_off_is_no_answer(server, reason):
    choice = {"message": {"content": "Your refund is"}, "finish_reason": reason}
    server.script(Raw(200, {"choices": [choice]}))
    with pytest.raises(ModelError, match=f"answered with an error: {reason}"):
        connect(MODELS[1]).complete(HELLO)


def test_a_response_that_a_safety_system_blocked_is_a_refusal_and_no_outage(server):
    error = {"code": "misalignment_policy_violation", "message": "Blocked."}
    usage = {"input_tokens": 150, "output_tokens": 10}
    server.script(Raw(200, {"status": "failed", "error": error, "output": [], "usage": usage}))
    reply = connect(MODELS[0]).complete(HELLO)
    assert (reply.stop, reply.cost > 0) == ("refused", True)


def test_anthropic_is_sent_bounds_only_as_a_description(server):
    server.script(Say("[]"))
    shape = {"type": "array", "maxItems": 2, "items": {"type": "integer", "minimum": 1}}
    connect(MODELS[2]).complete(replace(HELLO, schema=shape))
    assert server.requests[0]["output_config"]["format"]["schema"] == {
        "type": "array",
        "items": {"type": "integer", "description": "{minimum: 1}"},
        "description": "{maxItems: 2}",
    }


def test_anthropic_has_no_effort_none(server):
    with pytest.raises(InputError, match="no effort"):
        connect(MODELS[2], Settings(effort="none"))


def test_no_tool_runs_after_anthropic_failed_to_enforce_the_schema(server):
    call = {"type": "tool_use", "id": "c", "name": "look", "input": {"id": "A1"}}
    failed = {"content": [call], "stop_reason": "schema_enforcement_failed"}
    server.script(Raw(200, failed), Say("Done"))
    ran, episode = [], Episode(connect(MODELS[2]), "Help.")
    Conversation(episode, [Tool(WITH_TOOLS.tools[0], lambda **given: ran.append(given))]).say("Hi")
    assert (ran, len(server.requests)) == ([], 2)


def test_a_lost_identity_token_is_no_crash_of_the_agent(server, monkeypatch, tmp_path):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("IDENTITY_TOKEN_FILE", "FEDERATION_RULE_ID", "ORGANIZATION_ID"):
        monkeypatch.setenv(f"ANTHROPIC_{name}", str(tmp_path / "absent"))
    with pytest.raises(ModelUnavailableError, match="absent"):
        connect(MODELS[2]).complete(HELLO)
