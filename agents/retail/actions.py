"""The changes that an agent can make. They check that records exist, and judge nothing else."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict

from ratchet import ToolError, ToolSpec, object_schema
from retail.case import Record
from retail.store import Store

Write: TypeAlias = Callable[..., list[Record]]
"""Takes the store, the target record and the other arguments. Returns the records it wrote."""

TEXT = {"type": "string"}
INTEGER = {"type": "integer"}
_POSITIVE = {"type": "integer", "minimum": 1}
_AMOUNTS = ("amount_cents", "points", "units")


@dataclass(frozen=True, slots=True)
class Action:
    spec: ToolSpec
    tables: Sequence[str]
    """Where the target may be."""
    write: Write


class Part(TypedDict):
    id: str
    amount_cents: int


ACTIONS: dict[str, Action] = {}


def amount_of(arguments: dict[str, Any]) -> int:
    """The amount that an approval of this call must name."""
    parts = arguments.get("parts", [arguments])
    return sum(part.get(name, 0) for part in parts for name in _AMOUNTS)


def _action(
    *tables: str, optional: Collection[str] = (), **parameters: object
) -> Callable[[Write], Write]:
    def register(write: Write) -> Write:
        target = TEXT | {"description": f"An id from {' or '.join(tables)}."}
        schema = object_schema({"target_id": target, **parameters}, optional)
        named = "the sum of the parts" if "parts" in parameters else None
        amount = named or next((f"`{name}`" for name in _AMOUNTS if name in parameters), "0")
        description = f"{write.__doc__} Needs approval, with amount {amount}."
        ACTIONS[write.__name__] = Action(
            ToolSpec(write.__name__, description, schema), tables, write
        )
        return write

    return register


def _parts(table: str) -> dict[str, object]:
    source = TEXT | {"description": f"An id from {table}."}
    part = object_schema({"id": source, "amount_cents": _POSITIVE})
    return {"type": "array", "minItems": 1, "items": part}


def _product(store: Store, product_id: str) -> str:
    store.table_of(product_id, "products")
    return product_id


@_action("carts", parts=_parts("wallets"))
def place_order(store: Store, cart: Record, parts: list[Part]) -> list[Record]:
    """Turn a cart into an order, charging each wallet its part."""
    order = store.add(
        "orders",
        "ORD",
        customer_id=cart["customer_id"],
        cart_id=cart["id"],
        status="paid",
        total_cents=sum(part["amount_cents"] for part in parts),
    )
    written = [order, store.update(cart["id"], status="ordered")]
    for part in parts:
        wallet, cents = store.get(part["id"], "wallets"), part["amount_cents"]
        written.append(
            store.add(
                "payments", "PAY", order_id=order["id"], wallet_id=part["id"], amount_cents=cents
            )
        )
        if "balance_cents" in wallet:
            written.append(store.update(part["id"], balance_cents=wallet["balance_cents"] - cents))
    return written


@_action("lines", product_id=TEXT)
def change_line(store: Store, line: Record, product_id: str) -> list[Record]:
    """Put another product on a line that has not shipped."""
    return [store.update(line["id"], product_id=_product(store, product_id))]


@_action("orders", "customers", address=TEXT)
def change_address(store: Store, target: Record, address: str) -> list[Record]:
    """Set an order's delivery address, or a customer's usual one."""
    return [store.update(target["id"], address=address)]


@_action("orders")
def cancel_order(store: Store, order: Record) -> list[Record]:
    """Stop an order from shipping. This neither refunds it nor releases its reservations."""
    return [store.update(order["id"], status="cancelled")]


@_action("reservations")
def release_reservation(store: Store, reservation: Record) -> list[Record]:
    """Free reserved stock."""
    return [store.update(reservation["id"], status="released")]


@_action("lines", "orders", parts=_parts("payments"))
def refund(store: Store, target: Record, parts: list[Part]) -> list[Record]:
    """Refund a line or a whole order, sending each payment its part."""
    line_id = target["id"] if "order_id" in target else None
    return [
        store.add(
            "refunds",
            "REF",
            order_id=target.get("order_id", target["id"]),
            line_id=line_id,
            payment_id=store.get(part["id"], "payments")["id"],
            amount_cents=part["amount_cents"],
        )
        for part in parts
    ]


@_action("lines", product_id=TEXT)
def exchange(store: Store, line: Record, product_id: str) -> list[Record]:
    """Send a product in exchange for a delivered line."""
    return [
        store.add("exchanges", "EXC", line_id=line["id"], product_id=_product(store, product_id))
    ]


@_action("exchanges", product_id=TEXT)
def change_exchange(store: Store, booked: Record, product_id: str) -> list[Record]:
    """Change the product that an exchange will send."""
    return [store.update(booked["id"], product_id=_product(store, product_id))]


@_action("shipments")
def send_replacement(store: Store, shipment: Record) -> list[Record]:
    """Send a parcel's contents again."""
    return [store.add("replacements", "RPL", shipment_id=shipment["id"])]


@_action("shipments")
def open_investigation(store: Store, shipment: Record) -> list[Record]:
    """Ask the carrier to look for a parcel."""
    return [store.add("investigations", "INV", shipment_id=shipment["id"], status="open")]


@_action("lines")
def book_repair(store: Store, line: Record) -> list[Record]:
    """Book a repair."""
    return [store.add("repairs", "RPR", line_id=line["id"])]


@_action("orders", points=INTEGER)
def adjust_points(store: Store, order: Record, points: int) -> list[Record]:
    """Post loyalty points for an order. A negative number takes points away."""
    return [store.add("points", "PTS", order_id=order["id"], points=points, status="posted")]


@_action("cycles")
def skip_cycle(store: Store, cycle: Record) -> list[Record]:
    """Skip one delivery of a subscription."""
    return [store.update(cycle["id"], status="skipped")]


@_action("cycles", quantity=_POSITIVE)
def change_cycle(store: Store, cycle: Record, quantity: int) -> list[Record]:
    """Set a cycle's quantity."""
    return [store.update(cycle["id"], quantity=quantity)]


@_action(
    "subscriptions",
    optional=("quantity", "discount_percent", "status"),
    quantity=_POSITIVE,
    discount_percent=INTEGER,
    status={"type": "string", "enum": ["active", "paused", "cancelled"]},
)
def change_subscription(store: Store, subscription: Record, **fields: object) -> list[Record]:
    """Set the given fields of a subscription."""
    if not fields:
        raise ToolError("name a field to change.")
    return [store.update(subscription["id"], **fields)]


@_action("products", units=_POSITIVE)
def order_stock(store: Store, product: Record, units: int) -> list[Record]:
    """Place a purchase order with the supplier."""
    return [
        store.add(
            "purchase_orders", "PUR", product_id=product["id"], units=units, status="in_transit"
        )
    ]


@_action("lots")
def hold_lot(store: Store, lot: Record) -> list[Record]:
    """Take a lot off sale."""
    return [store.update(lot["id"], status="held")]


@_action("customers", lot_id=TEXT)
def contact_buyer(store: Store, customer: Record, lot_id: str) -> list[Record]:
    """Send a customer a follow-up about a recalled lot."""
    store.table_of(lot_id, "lots")
    return [store.add("follow_ups", "FOL", lot_id=lot_id, customer_id=customer["id"])]


@_action("payouts", amount_cents=INTEGER, reason=TEXT)
def record_adjustment(store: Store, payout: Record, **fields: object) -> list[Record]:
    """Record an open adjustment against a payout."""
    return [store.add("adjustments", "ADJ", payout_id=payout["id"], status="open", **fields)]
