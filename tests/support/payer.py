"""A scripted model that knows to look an order up before it refunds, and forgets one time in three.

When it forgets, it guesses the amount. A refusal makes it do the job properly.
"""

import json
from dataclasses import replace
from random import Random

from ratchet import (
    Conversation,
    Episode,
    StandIn,
    Tool,
    ToolResult,
    ToolSpec,
    Transcript,
    object_schema,
)
from ratchet._versions import split_rules
from support.reviser import a_case, a_run

START = "You pay refunds.\n"
LESSON = "Look an order up before you refund it"
GUARD = '''def refund_after_lookup(call, steps):
    """A refund needs a lookup."""
    if call["name"] == "refund" and not any(s.get("name") == "get_order" for s in steps):
        return "Look the order up first."'''
CASES = [a_case(f"open-{n}", f"A{n}") for n in range(40)]
CASES += [a_case(f"hidden-{n}", f"B{n}", holdout=True) for n in range(30)]
_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}


def with_guard(text, code=GUARD):
    return f"{text}\n## Rules\n\n```python\n{code}\n```\n"


def player(request, chance):
    order = request.messages[0].text
    if chance.random() < 1 / 3:
        request = yield [("refund", {"order": order, "cents": 5})]
        if not request.messages[-1].is_error:
            yield "Done."
    request = yield [("get_order", {"order": order})]
    assert isinstance(request.messages[-1], ToolResult)
    yield [("refund", {"order": order, "cents": json.loads(request.messages[-1].content)["total"]})]
    yield "Done."


def serve(episode, order):
    """Gives what was paid, and what was due."""
    due, paid = 10 + len(order), []
    lookup = ToolSpec("get_order", "", object_schema({"order": _TEXT}))
    refund = ToolSpec("refund", "", object_schema({"order": _TEXT, "cents": _NUMBER}))
    tools = [
        Tool(lookup, lambda order: {"total": due}),
        Tool(refund, lambda order, cents: paid.append(cents), "write"),
    ]
    Conversation(episode, tools).say(order)
    return paid, [due]


def agent(seed=0, applies_guards=True):
    """For a `Lab`."""
    chance = Random(seed)

    def run(text, case):
        instructions, rules = split_rules(text)
        episode = Episode(
            StandIn(player, str(chance.random())), instructions, rules * applies_guards
        )
        paid, due = serve(episode, case.input["message"])
        transcript = Transcript("Done.", "scripted", {}, episode.steps)
        return replace(a_run(case, None if paid == due else "Wrong amount."), transcript=transcript)

    return run
