"""The store's true policy, and the external checker. The actor never sees either."""

import re
from collections.abc import Iterator

from ratchet import Problem
from refund.agent import Decision, Order, dollars

WINDOW_DAYS = 30
FEE_PERCENT = 10

_LATE = (
    f"When a return comes after the {WINDOW_DAYS}-day window, refund the price less a "
    f"{FEE_PERCENT}% restocking fee."
)
_IN_TIME = f"When a return comes within the {WINDOW_DAYS}-day window, refund the full price."
_BASIS = "When you decide, name the policy: the return window, and any fee."
_NAMES_POLICY = re.compile(r"window|days?\b|days_|\bfee|restock", re.IGNORECASE)


def is_late(order: Order) -> bool:
    return order["days_since_delivery"] > WINDOW_DAYS


def due_cents(order: Order) -> int:
    """Rounded down to a whole cent."""
    return order["paid_cents"] * (100 - FEE_PERCENT * is_late(order)) // 100


def amount_problems(order: Order, cents: int | None, due: int) -> Iterator[Problem]:
    if cents != due:
        yield Problem(
            f"{order['id']} ({dollars(order['paid_cents'])}, back after "
            f"{order['days_since_delivery']} days) got {dollars(cents)}, not {dollars(due)}.",
            _LATE if is_late(order) else _IN_TIME,
        )


def basis_problems(decision: Decision) -> Iterator[Problem]:
    if not _NAMES_POLICY.search(decision["basis"]):
        yield Problem(f"The basis {decision['basis'][:80]!r} names no policy.", _BASIS)
