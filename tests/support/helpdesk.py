"""The model behind the apps of the tests. It uses a tool only where its text says when to."""

import json
import re

from support.model_server import ABSENT, Say
from support.reviser import given, propose

REVISER = ("--reviser", "openai:gpt-6.1-sol")


def words(text):
    return set(re.findall(r"[a-z]{5,}", text.lower()))


def revising(agent, *edits):
    """Answers the agent with `agent`, and a reviser with the edits that it still lacks."""

    def answer(body):
        if "You improve the instructions" not in (body.get("instructions") or ""):
            return agent(body)
        text = given(body)["instructions"]
        lacking = [(old, new) for old, new in edits if new not in text]
        return Say(propose(*lacking) if lacking else propose(status="unchanged"))

    return answer


def careful(body):
    """Right on every case if told to take care, and else on those with an odd number."""
    sent = json.dumps(body)
    number = re.search(r"Question (\d+)", sent)
    return Say("Right" if "Take care" in sent or (number and int(number[1]) % 2) else "Wrong")


def desk(body):
    """Hands off by a line of its instructions, and calls a tool by the tool's description."""
    asked = words(next(item["content"] for item in body["input"] if item.get("role") == "user"))
    made = [item["name"] for item in body["input"] if item.get("type") == "function_call"]
    lines = (body.get("instructions") or "").splitlines()
    for tool in body.get("tools") or ():
        agent = tool["name"].removeprefix("transfer_to_")
        if agent == tool["name"]:
            fits = asked & words(tool["description"])
        else:
            fits = any(agent in line.lower() and asked & words(line) for line in lines)
        if fits and tool["name"] not in made:
            number = re.search(r"\d+", json.dumps(body["input"][0]))
            arguments = {"number": int(number[0])} if agent == tool["name"] else {}
            return Say(ABSENT, calls=[(tool["name"], arguments)], first_id=len(made))
    return Say("Done.")
