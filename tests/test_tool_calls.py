"""The steps of other people's frameworks, from the real libraries against a mock model."""

import asyncio
import json

import pytest

from ratchet import InputError, ToolStep, Transcript, Usage
from ratchet._agent.steps import RECORDED
from ratchet._models.prices import price
from ratchet.project import as_response, read_cases
from support import shop
from support.model_server import ABSENT, Say

MODEL = "gpt-6.1-sol"
ASKED = {"role": "user", "content": "Where is 7?"}
USED = Usage(input=100, cache_read=30, cache_write=20, output=10)


def look(number: int) -> str:
    """Looks for an order."""
    return f"Order {number} is near."


def on_agents_sdk():
    from agents import Agent, RunConfig, Runner, function_tool

    agent = Agent("Desk", model=MODEL, tools=[function_tool(look)])
    return asyncio.run(Runner.run(agent, [ASKED], run_config=RunConfig(tracing_disabled=True)))


def on_pydantic_ai():
    from pydantic_ai import Agent

    return asyncio.run(Agent(f"openai-responses:{MODEL}", tools=[look]).run(ASKED["content"]))


def on_langchain():
    from langchain_core.messages import HumanMessage
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model=MODEL, use_responses_api=False).bind_tools([tool(look)])
    messages = [HumanMessage(ASKED["content"])]
    messages.append(model.invoke(messages))
    messages.append(tool(look).invoke(messages[-1].tool_calls[0]))
    return {"messages": [*messages, model.invoke(messages)]}


def on_chat_completions():
    from openai import OpenAI

    first, last = (OpenAI().chat.completions.create(model=MODEL, messages=[ASKED]) for _ in "12")
    return [ASKED, first, {"role": "tool", "tool_call_id": "c0", "content": look(7)}, last]


def on_responses():
    from openai import OpenAI

    first, last = (OpenAI().responses.create(model=MODEL, input=[ASKED]) for _ in "12")
    result = {"type": "function_call_output", "call_id": "c0", "output": look(7)}
    return [ASKED, *first.output, result, *last.output]


def on_anthropic():
    from anthropic import Anthropic

    first, last = (Anthropic().messages.create(model="m", max_tokens=9, messages=[]) for _ in "12")
    result = {"type": "tool_result", "tool_use_id": "c0", "content": look(7)}
    turns = [("assistant", first.content), ("user", [result]), ("assistant", last.content)]
    return [ASKED, *({"role": role, "content": content} for role, content in turns)]


def recorded(response):
    return Transcript.from_json(json.loads(response["metadata"][RECORDED]))


@pytest.mark.parametrize(
    ("agent", "has_tokens"),
    [
        *((a, True) for a in (on_agents_sdk, on_pydantic_ai, on_langchain, on_chat_completions)),
        *((a, False) for a in (on_responses, on_anthropic)),
    ],
)
def test_the_steps_tokens_and_cost_are_recorded(server, agent, has_tokens):
    server.script(Say(ABSENT, calls=[("look", {"number": 7})]), Say("It is near."))
    response = as_response(agent(), {"message": ASKED["content"]})
    transcript = recorded(response)
    assert response["output"] == "It is near."
    assert transcript.steps[0].text == ASKED["content"]
    call = ToolStep(start=0, name="look", role="tool", arguments={"number": 7}, result=look(7))
    assert transcript.tool_steps == [call]
    if has_tokens:
        assert (response["tokenUsage"]["total"], response["tokenUsage"]["cached"]) == (320, 60)
        assert response["cost"] == pytest.approx(2 * price("openai", MODEL, USED), rel=0.05)
    else:
        assert response.keys() == {"output", "metadata"}


def test_the_calls_in_a_cases_history_are_not_the_runs_own():
    history = [ASKED, {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "a"}}]}]
    later = [{"role": "user", "content": "And?"}, {"role": "assistant", "content": "No."}]
    response = as_response([*history, *later], {"message": "And?", "history": history})
    assert [step.text for step in recorded(response).steps] == ["And?", "No."]


@pytest.mark.parametrize(
    "reply", [[], [{"type": "bug"}], {"messages": ["Hi"]}, [ASKED], {"role": "ai"}]
)
def test_other_json_stays_the_reply(reply):
    assert as_response(reply) == {"output": reply}


AGENT = """
def answer(message, instructions):
    call = {"name": "look", "arguments": '{"number": 7, "how": {"fast": true}, "ids": [1, 2]}'}
    said = [{"role": "assistant", "tool_calls": [{"id": "1", "function": call}]}]
    return "Done." if message == "plain" else [*said, {"role": "assistant", "content": "Done."}]
"""
CHECKS = [
    ({"expected tool": "look", "equals": "Done."}, True),
    ({"expected tool": "look, book"}, False),
    ({"expected tool": "look", "expected arguments": {"how": {"fast": True}, "number": "7"}}, True),
    ({"expected tool": "look", "expected arguments": "number=8"}, False),
    ({"expected tool": "look", "expected arguments": '{"ids": [1]}'}, False),
    ({"expected tool": "look", "expected arguments": "number=`${process.exit(9)}`"}, False),
    ({"forbidden tool": "book"}, True),
    ({"forbidden tool": "look"}, False),
    ({"forbidden tool": "book", "message": "plain"}, False),
    ({"assert": [{"type": "trajectory:tool-used", "value": "look"}]}, True),
    ({"assert": [{"type": "not-trajectory:tool-used", "value": "look"}]}, False),
]


def test_checks_on_tools_hold_in_promptfoo_and_in_the_runner(project):
    shop.set_up(project, AGENT)
    cases = [{"id": str(n), "message": f"Hi {n}", **check} for n, (check, _) in enumerate(CHECKS)]
    project.write("cases.json", cases)
    config = project.path / "evals/promptfooconfig.yaml"
    config.write_text(config.read_text().replace("cases.csv", "cases.json"))
    wanted = {str(n): passes for n, (_, passes) in enumerate(CHECKS)}

    rows = project.evaluate("-c", config, "-j", "1")
    assert {row["testCase"]["metadata"]["id"]: row["success"] for row in rows} == wanted

    shop.commit(project)
    report = project.report("accept", "-c", config, "-j", "1")
    assert [*report["pass_rates"].values()] == [pytest.approx(sum(wanted.values()) / len(wanted))]


@pytest.mark.parametrize(
    ("row", "why"), [("Hi,,a=1", "need an expected tool"), ("Hi,look it up,", "not the name")]
)
def test_a_check_on_tools_that_cannot_be_read_is_refused(tmp_path, row, why):
    (path := tmp_path / "c.csv").write_text(f"message,Expected tool,Expected arguments\n{row}")
    with pytest.raises(InputError, match=f"line 2: .*{why}"):
        read_cases(path)
