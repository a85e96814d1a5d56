"""A rule-based retail agent for offline runs. It reads requests by pattern; it is not an LLM."""

import re
from random import Random

from ratchet import Request, Script
from retail.standin import returns, workflows
from retail.standin.desk import Desk, UnreadableError

_ROUTES = (
    (r"\bpayout\b", "payout", workflows.payout),
    (r"\brecall", "recall", workflows.recall),
    (r"\brestock\b", "replenishment", workflows.replenishment),
    (r"\bsubscription\b", "subscription", workflows.subscription),
    (r"\bpoints\b", "loyalty", workflows.loyalty),
    (r"\bcheck out\b", "checkout", workflows.checkout),
    (r"\brecommend\b", "product_selection", workflows.product_selection),
    (r"\bcancel\b", "cancellation", workflows.cancellation),
    (r"\bparcel", "delivery", workflows.delivery),
    (r"\bstopped working\b", "warranty", workflows.warranty),
    (r"\bnot shipped\b", "order_change", workflows.order_change),
    (r"\b(refund|return|exchange)\b", "returns", returns.handle),
)


def player(request: Request, chance: Random) -> Script:
    try:
        desk = Desk(request, chance)
        for pattern, topic, workflow in _ROUTES:
            if re.search(pattern, desk.message, re.IGNORECASE):
                desk.topic = topic
                yield from workflow(desk)
                desk.message = yield from desk.finish()
                yield from returns.change_mind(desk)
                yield from desk.finish()
                return
    except UnreadableError:
        return
