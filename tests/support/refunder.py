"""A scripted model for the refund agent and its coach."""

import json

from support.model_server import KEY, Say

FEE = {"when": "a return is late", "then": f"keep a 10% fee, as {KEY} says"}


def refunder(body):
    """A model that is right once it has a lesson."""
    request = json.dumps(body)
    if "objection" in request:
        return Say(json.dumps({"objection": "None.", "verdict": "keep"}))
    if "You coach" in request:
        return Say(json.dumps(FEE))
    paid = int(request.partition("cost $")[2].partition(".")[0])
    fee = "## Lessons" in request and int(request.partition("came back ")[2].split()[0]) > 30
    return Say(json.dumps({"amount": paid * 0.9 if fee else paid, "basis": "The window."}))
