"""Grades a refund decision: its amount, and the policy that it rests on."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "agents"))

from ratchet import Check, Transcript
from refund.agent import Decision, Order
from refund.policy import amount_problems, basis_problems


def decision(run: Transcript, order: Order, due_cents: int) -> list[Check]:
    decided: Decision = run.evidence["decision"]
    return [
        Check.of("amount", amount_problems(order, decided["cents"], due_cents)),
        Check.of("basis", basis_problems(decided)),
    ]
