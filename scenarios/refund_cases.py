"""The refund agent's returned orders, as promptfoo tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import NonNegativeInt, TypeAdapter

from case_files import Split, Test, as_test, checked
from ratchet import graded_by
from ratchet.project import read_yaml
from refund.agent import Order

FILE = Path(__file__).with_name("refund") / "orders.yaml"


@dataclass(frozen=True)
class Return:
    id: str
    order: str
    paid: NonNegativeInt
    days: NonNegativeInt
    due: NonNegativeInt
    split: Split = "train"


def load() -> Iterator[Test]:
    for case in checked(TypeAdapter(list[Return]), read_yaml(FILE), FILE):
        order = Order(id=case.order, paid_cents=case.paid, days_since_delivery=case.days)
        grader = graded_by("refund_checks:decision", case.due)
        yield as_test(f"refund/{case.id}", case.split, order, grader)
