"""The study's protocol: one late return, tried until it passes or three trials are spent."""

from random import Random

from ratchet import Check, Outcome
from ratchet.learning import Course, Mistake, Review
from refund import agent, policy, standin
from refund.agent import Order
from refund.verifier import PolicyVerifier

ORDER = Order(id="ORD-3300", paid_cents=20_000, days_since_delivery=45)


def check(order: Order, outcome: Outcome) -> Review:
    decision, due = outcome.evidence["decision"], policy.due_cents(order)
    checks = [
        Check.of("wrong amount", policy.amount_problems(order, decision["cents"], due)),
        Check.of("no basis", policy.basis_problems(decision)),
    ]
    return Review.of(checks, order, by_rule=bool(outcome.evidence["by_rule"]))


def probes(mistake: Mistake) -> list[Order]:
    """Other prices, so that a lesson cannot memorise the answer, and a return in the window."""
    days = mistake.task["days_since_delivery"]
    return [
        Order(id="ORD-4101", paid_cents=8_000, days_since_delivery=days),
        Order(id="ORD-4102", paid_cents=35_000, days_since_delivery=days + 15),
        Order(id="ORD-4103", paid_cents=12_000, days_since_delivery=12),
    ]


def held_out(seed: int) -> list[Order]:
    """Two in three are late."""
    chance = Random(seed)
    days = [chance.randint(*span) for span in [(31, 120), (31, 120), (1, 30)] * 4]
    return [
        Order(id=f"ORD-52{n:02}", paid_cents=1_000 * chance.randint(2, 60), days_since_delivery=day)
        for n, day in enumerate(days)
    ]


course = Course(
    agent=agent.run,
    check=check,
    tasks=lambda seed, run: [ORDER],
    holdout=held_out,
    probes=probes,
    until_pass=True,
    verifier=PolicyVerifier(),
    standin=standin.player,
)
