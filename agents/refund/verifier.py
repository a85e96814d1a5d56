"""Checks refund rules against the policy, and searches for one that fits the mistakes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from ratchet import Problem
from ratchet.learning import Answers, Mistake
from refund.agent import Order
from refund.policy import WINDOW_DAYS, due_cents

_DAYS = sorted([*range(121), 365, 3650], key=lambda days: abs(days - WINDOW_DAYS))
"""Nearest the edge of the window first, where a counter-example says most."""
_PRICES = (20_000, 1, 99, 1_999, 4_500, 12_345, 100_000, 99_999_999)
_FIELDS: Sequence[Literal["days_since_delivery", "paid_cents"]] = (
    "days_since_delivery",
    "paid_cents",
)


class PolicyVerifier:
    brief = (
        'The argument is an order: {"id": text, "paid_cents": int, "days_since_delivery": int}. '
        "Return the refund as an int of cents, rounded down. The docstring states the policy."
    )
    situations = tuple(
        Order(id=f"ORD-{days}-{price}", paid_cents=price, days_since_delivery=days)
        for days in _DAYS
        for price in _PRICES
    )
    scope = (
        f"Each rule was checked on {len(situations):,} orders, which is a test and not a proof. "
        "The verifier and the checker know the store's policy; the model does not."
    )

    def situation(self, task: Order) -> Order:
        return task

    def counter_example(self, old: Answers, new: Answers) -> Mistake | None:
        for order, cents in zip(self.situations, new, strict=True):
            if cents is not None and (type(cents) is not int or cents != due_cents(order)):
                problem = Problem(f"On {order} it gives {cents!r:.40}, not {due_cents(order)}.")
                return Mistake("wrong amount", problem, order, by_rule=True)
        return None

    def merit(self, answers: Answers) -> tuple[float, ...]:
        return (self.outcome(answers)["decided"],)

    def outcome(self, answers: Answers) -> Mapping[str, float]:
        return {"decided": sum(cents is not None for cents in answers) / len(answers)}

    def search(self, mistakes: Sequence[Mistake], rules: Sequence[Answers]) -> Iterator[str]:
        """Pay the share that was due, wherever one field parts those orders from the others."""
        orders = [mistake.task for mistake in mistakes]
        for percent in sorted({_percent(each.task) for each in mistakes if not each.by_rule}):
            alike = [order for order in orders if _percent(order) == percent]
            others = [order for order in orders if order not in alike]
            if not others:
                yield _source(percent, "always", "True")
            for field in _FIELDS if others else ():
                inside, outside = ([order[field] for order in group] for group in (alike, others))
                if min(inside) > max(outside):
                    yield _source(percent, *_threshold(field, ">", max(outside)))
                if max(inside) < min(outside):
                    yield _source(percent, *_threshold(field, "<", min(outside)))


def _threshold(field: str, sign: str, edge: int) -> tuple[str, str]:
    """In words and in code."""
    words = f"if {field.replace('_', ' ')} is {'over' if sign == '>' else 'under'} {edge}"
    return words, f'order["{field}"] {sign} {edge}'


def _percent(order: Order) -> int:
    return round(100 * due_cents(order) / order["paid_cents"])


def _source(percent: int, words: str, test: str) -> str:
    return (
        f"def refund_{percent}_percent(order):\n"
        f'    """Refund {percent}% of the price {words}."""\n'
        f"    if {test}:\n"
        f'        return order["paid_cents"] * {percent} // 100'
    )
