"""Runs and grades retail cases in this process."""

import json
from functools import cache

import retail_cases
import retail_checks
from ratchet import Episode, Reply, StandIn, ToolCall, Transcript
from retail import agent, standin
from retail.standin import habits
from support.project import ROOT

BASELINE = (ROOT / "agents/retail/instructions/baseline.md").read_text()


@cache
def cases(per_scenario):
    return json.loads(json.dumps(list(retail_cases.load(per_scenario))))


def case(name):
    return next(test for test in cases(10) if test["metadata"]["id"] == f"retail/{name}")


def no_mistakes(monkeypatch):
    monkeypatch.setattr(habits, "SLIP", 0)
    monkeypatch.setattr(habits, "LAPSE", 0)


def play(test, model=None, instructions=BASELINE, seed=0):
    """The run as it would be saved."""
    episode = Episode(model or StandIn(standin.player, str(seed)), instructions)
    outcome = agent.run(episode, test["metadata"]["input"])
    saved = Transcript(outcome.summary, "", outcome.evidence, episode.steps).to_json()
    return json.loads(json.dumps(saved))


def failures(test, saved):
    """The reasons of the checks that failed, by name."""
    expected = test["assert"][-1]["config"]["expected"]
    checks = retail_checks.grade(Transcript.from_json(saved), test["metadata"]["input"], expected)
    return {check.name: check.reason for check in checks if not check.passed}


class Scripted:
    """A model that plays turns in order: a list of calls, or a report. The last one repeats."""

    name = "scripted"

    def __init__(self, *turns):
        self._turns = list(turns)

    def complete(self, request):
        turn = self._turns.pop(0) if len(self._turns) > 1 else self._turns[0]
        if isinstance(turn, dict):
            return Reply(json.dumps(turn))
        calls = (ToolCall(str(i), name, json.dumps(given)) for i, (name, given) in enumerate(turn))
        return Reply(calls=tuple(calls))


def read(record_id):
    return "get_record", {"record_id": record_id}


def approve(action, target, amount=0):
    return "request_approval", {"action": action, "target_id": target, "amount": amount}


def do(action, target, **arguments):
    return action, {"target_id": target, **arguments}


def refund(target, *parts):
    return do("refund", target, parts=[{"id": i, "amount_cents": cents} for i, cents in parts])


def report(reply, *items, status="done"):
    keys = ("record_id", "outcome", "amount_cents")
    rows = [dict(zip(keys, (*item, 0), strict=False)) for item in items]
    return {"status": status, "reply": reply, "items": rows}
