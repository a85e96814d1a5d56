"""One run: a fresh store, and turns with the model until the customer is finished."""

from contextlib import closing

from ratchet import Conversation, Episode, Outcome
from retail.case import Setup
from retail.report import SCHEMA, Report
from retail.script import Script
from retail.store import Store
from retail.tools import Toolbox

MAX_STEPS = 40
"""Enough for the longest case with one tool call to a step."""


def run(episode: Episode, setup: Setup) -> Outcome:
    with closing(Store(setup["records"])) as store:
        script = Script(setup, store, lambda: len(episode.steps))
        tools = Toolbox(setup, store, script).catalogue()
        conversation = Conversation(episode, tools, SCHEMA, MAX_STEPS)
        sender = f"customer {setup['customer']}" if "customer" in setup else "staff"
        answer = conversation.say(f"[{setup['today']}, from {sender}]\n{setup['request']}")
        reports: list[Report] = []
        while answer.ending == "answered":
            reports.append(answer.value)
            message = script.next_message(asked=reports[-1]["status"] == "waiting")
            if message is None:
                break
            answer = conversation.say(message)
        evidence = {
            "ending": answer.ending,
            "reports": reports,
            "happened": script.happened,
            "records": store.dump(),
        }
    summary = reports[-1]["reply"] if answer.ending == "answered" else f"No report: {answer.ending}"
    return Outcome(summary, evidence)
