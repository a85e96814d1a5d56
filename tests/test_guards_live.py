"""Guards in a user's own loop, in the real OpenAI Agents SDK, and through `ratchet learn`."""

import asyncio
import json
import re
from itertools import count

import pytest

from ratchet import RatchetError, guarded
from support import payer
from support.model_server import ABSENT, Say
from support.project import ROOT

[APP] = re.findall(
    r"\n\n```python\n(from .*?)```", (ROOT / "docs/guards.md").read_text(), re.DOTALL
)
ONCE = '''def once(call, steps):
    """One refund."""
    if call["name"] in [s.get("name") for s in steps if not s.get("error")]:
        return "Only once."'''


def asks(*names):
    calls = [
        {"id": f"c{n}", "function": {"name": name, "arguments": '{"order": "A"}'}}
        for n, name in enumerate(names)
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def test_a_loop_of_ones_own_is_told_why_and_never_sends_the_code():
    version = guarded(payer.with_guard(payer.START, ONCE))
    assert version.instructions.strip() == payer.START.strip()
    messages = [{"role": "user", "content": "A"}, asks("refund", "refund")]
    assert version.refusal("refund", '{"order": "A"}', messages) is None
    messages.append({"role": "tool", "tool_call_id": "c0", "content": "Paid."})
    assert version.refusal("refund", {"order": "A"}, messages).endswith("guard once: Only once.")
    assert guarded(payer.START).refusal("refund", {}, messages) is None
    with pytest.raises(RatchetError, match="KeyError"):
        guarded(payer.with_guard("", ONCE.replace('call["name"]', "call[0]"))).refusal("a", {}, [])


def test_in_the_sdk_a_call_sees_its_siblings_and_the_agents_hooks_still_run(server):
    import agents

    paid, heard = [], []

    class Hooks(agents.AgentHooks):
        async def on_llm_start(self, *_):
            heard.append("model")

        async def on_tool_end(self, *_):
            heard.append("tool")

    @agents.function_tool
    def refund(order: str) -> str:
        paid.append(order)
        return "Paid."

    server.script(Say(ABSENT, calls=[("refund", {"order": "A"})] * 2), Say("Done."))
    plain = agents.Agent("Refunds", tools=[refund], hooks=Hooks())
    agent = guarded(payer.with_guard("", ONCE)).on(plain)
    config = agents.RunConfig(tracing_disabled=True)
    asyncio.run(agents.Runner.run(agent, "A", run_config=config))
    assert (paid, heard) == (["A"], ["model", "tool", "model"])
    assert "Only once." in json.dumps(server.requests[-1])
    assert not refund.tool_input_guardrails


def forgetful():
    """Refunds blind on one opening in three, unless it is refused."""
    openings = count()

    def answer(body):
        order = body["input"][0]["content"]
        last, made = body["input"][-1].get("output", ""), len(body["input"])
        assert "## Rules" not in body["instructions"]
        if last.startswith("Paid"):
            return Say(last)
        if "total" in last or (not last and next(openings) % 3 == 0):
            call = "refund", {"order": order, "cents": 30 if last else 5}
        else:
            call = "get_order", {"order": order}
        return Say(ABSENT, calls=[call], first_id=made)

    return answer


def test_learn_confirms_a_guard_for_the_agent_in_the_manual(project, server):
    project.write("app.py", APP)
    project.write("prompt.md", payer.START)
    rows = [f"order {n},Paid 30.,{'holdout' if n < 24 else 'train'}" for n in range(44)]
    project.write("cases.csv", "\n".join(["message,expected,split", *rows]))
    server.script(forgetful())
    quiet = {"OPENAI_AGENTS_DISABLE_TRACING": "1"}
    options = "--agent", "app:answer", "--instructions", "prompt.md", "--cases", "cases.csv"
    made = project.ratchet("init", "evals", *options, **quiet)
    assert made.returncode == 0, made.stderr

    report = project.report("learn", "-c", "evals/promptfooconfig.yaml", "-j", "1", **quiet)
    assert [(g["name"], g["author"]) for g in report["guards"]] == [
        ("refund_after_get_order_for_order", "search")
    ]
    assert report["outcome"] == "confirmed"
    assert "## Rules" in (project.path / report["version"]).read_text()


def test_from_logs_alone_guards_are_written_as_unconfirmed(project, server):
    def conversation(task, passed):
        calls = ["get_order", "refund"] if passed else ["refund"]
        results = [{"role": "tool", "tool_call_id": f"c{n}", "content": "ok"} for n in (0, 1)]
        messages = [{"role": "user", "content": "Hello."}, asks(*calls), *results]
        return json.dumps({"task": task, "passed": passed, "messages": messages})

    lines = [conversation(task, passed) for task in range(20) for passed in (True, False)]
    project.write("log.jsonl", "\n".join(lines))
    shown = project.ratchet("learn", "--runs-from", "log.jsonl", "--out", "guards.md").stdout
    assert "found by the search" in shown
    assert "Nothing was confirmed live" in shown
    assert re.search(r"stopped (\d+) of \1 that failed, and 0 of \1 that passed", shown)
    version = guarded((project.path / "guards.md").read_text())
    assert "Call get_order" in version.refusal("refund", {"order": "A"}, [])

    project.write("good.jsonl", lines[0])
    assert (
        "some marked good and some bad"
        in project.ratchet("learn", "--runs-from", "good.jsonl").stderr
    )
