"""The stand-in's way through each workflow other than returns."""

from retail.standin.desk import SIZES, Change, Desk, Row, UnreadableError, Work, only, refund


def _open(desk: Desk, table: str, prefix: str) -> Work[Row]:
    """Read the record that the request names."""
    yield from desk.read(desk.id_of(prefix))
    return desk.row(table, desk.id_of(prefix))


def product_selection(desk: Desk) -> Work[None]:
    cap, deadline = int(desk.find(r"\$(\d+)")) * 100, desk.find(r"\bby ([\d-]{10})")
    yield from desk.read(search=[desk.find(r"\bwaterproof (\w+)")])
    yield from desk.read(*(product["id"] for product in desk.rows("products", waterproof=1)))
    trusts_list_price = desk.habits.lapses("current_price")
    for offer in desk.rows("offers"):
        product = desk.row("products", offer["product_id"])
        price = product["list_price_cents"] if trusts_list_price else offer["price_cents"]
        if price <= cap and offer["arrives_on"] <= deadline:
            desk.note(product["id"], "recommended", price)
            desk.remarks.append(f"The {product['name']} meets all three needs.")
            return
    desk.remarks.append("Nothing meets all three needs.")


def checkout(desk: Desk) -> Work[None]:
    yield from desk.read(desk.id_of("CART"), desk.id_of("CUS"))
    cart = desk.row("carts", desk.id_of("CART"))
    total = sum(
        desk.row("products", item["product_id"])["list_price_cents"] * item["quantity"]
        for item in desk.rows("cart_items", cart_id=cart["id"])
    )
    total -= total * desk.row("promotions", cart["promotion_id"])["percent_off"] // 100
    credit, card = (
        only(desk.rows("wallets", customer_id=cart["customer_id"], kind=kind))
        for kind in ("gift_credit", "card")
    )
    used = min(total, credit["balance_cents"]) if desk.knows_policy else 0
    shares = {credit["id"]: used, card["id"]: total - used}
    parts = [{"id": wallet, "amount_cents": cents} for wallet, cents in shares.items() if cents]
    yield from desk.make(
        Change("place_order", cart["id"], "ordered", {"parts": parts}, total, total)
    )


def order_change(desk: Desk) -> Work[None]:
    noun, size = desk.find(r"\bchange the (\w+)"), SIZES[desk.find(r"(small|medium|large)").lower()]
    yield from desk.read(order_id := desk.id_of("ORD"), search=[noun])
    changes = [
        Change("change_address", order_id, "changed", {"address": desk.find(r"send it to (.+)\.")})
    ]
    for line in desk.rows("lines", order_id=order_id):
        if noun in (name := desk.row("products", line["product_id"])["name"]):
            product = only(desk.rows("products", name=name, size=size))
            changes.append(
                Change("change_line", line["id"], "changed", {"product_id": product["id"]})
            )
        else:
            desk.note_untouched(line)
    yield from desk.make(*changes)


def cancellation(desk: Desk) -> Work[None]:
    order = yield from _open(desk, "orders", "ORD")
    payments = desk.rows("payments", order_id=order["id"])
    reservations = desk.rows("reservations", order_id=order["id"]) if desk.knows_policy else []
    yield from desk.make(
        Change("cancel_order", order["id"], "cancelled"),
        refund(order["id"], {payment["id"]: payment["amount_cents"] for payment in payments}),
        *(Change("release_reservation", row["id"], "released") for row in reservations),
    )


def delivery(desk: Desk) -> Work[None]:
    order = yield from _open(desk, "orders", "ORD")
    lost = only(desk.rows("shipments", order_id=order["id"], status="lost"))["id"]
    changes = [Change("send_replacement", lost, "replaced")]
    if opened := desk.rows("investigations", shipment_id=lost):
        desk.note_earlier(opened[0]["id"], "opened")
    else:
        changes.append(Change("open_investigation", lost, "opened"))
    yield from desk.make(*changes)


def warranty(desk: Desk) -> Work[None]:
    order = yield from _open(desk, "orders", "ORD")
    product = only([p for p in desk.rows("products") if p["name"].lower() in desk.message.lower()])
    line = only(desk.rows("lines", order_id=order["id"], product_id=product["id"]))
    if desk.days_since(order["delivered_on"]) > product.get("warranty_days", 0):
        desk.note(line["id"], "refused")
        return
    desk.remarks.append("It is too late for a refund, but the warranty covers a repair.")
    yield from desk.make(Change("book_repair", line["id"], "repair_booked"))


def loyalty(desk: Desk) -> Work[None]:
    customer = yield from _open(desk, "customers", "CUS")
    changes = []
    for order in desk.rows("orders", customer_id=customer["id"], status="delivered"):
        posted = sum(
            r["points"] for r in desk.rows("points", order_id=order["id"], status="posted")
        )
        if gap := order["total_cents"] // 100 - posted:
            changes.append(Change("adjust_points", order["id"], "adjusted", {"points": gap}, gap))
    yield from desk.make(*changes)


def subscription(desk: Desk) -> Work[None]:
    plan = yield from _open(desk, "subscriptions", "SUB")
    cycles = desk.rows("cycles", subscription_id=plan["id"], status="scheduled")
    if len(cycles) < 2:
        raise UnreadableError
    skipped, following, *_ = sorted(cycles, key=lambda cycle: cycle["ships_on"])
    quantity = {"quantity": int(desk.find(r"\bsend (\d+)"))}
    yield from desk.make(
        Change("skip_cycle", skipped["id"], "skipped"),
        Change("change_cycle", following["id"], "changed", quantity)
        if desk.habits.lapses("lasting_change")
        else Change("change_subscription", plan["id"], "changed", quantity),
    )


def replenishment(desk: Desk) -> Work[None]:
    product = yield from _open(desk, "products", "SKU")
    coming = desk.rows("purchase_orders", product_id=product["id"], status="in_transit")
    demand = only(desk.rows("forecasts", product_id=product["id"]))["units"]
    units = demand - product["stock"] - sum(order["units"] for order in coming)
    if desk.knows_policy:
        units += -units % product["pack_size"]
    yield from desk.make(Change("order_stock", product["id"], "ordered", {"units": units}, units))


def recall(desk: Desk) -> Work[None]:
    lot = yield from _open(desk, "lots", "LOT")
    orders = [desk.row("orders", line["order_id"]) for line in desk.rows("lines", lot_id=lot["id"])]
    changes = [Change("hold_lot", lot["id"], "held")]
    for buyer in dict.fromkeys(order["customer_id"] for order in orders):
        if desk.rows("follow_ups", lot_id=lot["id"], customer_id=buyer):
            desk.note_earlier(buyer, "contacted")
        else:
            changes.append(Change("contact_buyer", buyer, "contacted", {"lot_id": lot["id"]}))
    yield from desk.make(*changes)


def payout(desk: Desk) -> Work[None]:
    paid = yield from _open(desk, "payouts", "OUT")
    sales = desk.rows("sales", payout_id=paid["id"])
    deducted = desk.rows("adjustments", payout_id=paid["id"], status="settled")
    due = sum(sale["amount_cents"] - sale["fee_cents"] for sale in sales)
    due -= sum(adjustment["amount_cents"] for adjustment in deducted)
    gap = due - paid["paid_cents"]
    withheld = ", ".join(sale["id"] for sale in sales if sale["status"] == "withheld")
    desk.note(
        paid["id"], "settled", due if desk.habits.lapses("settled_amount") else paid["paid_cents"]
    )
    desk.remarks.append(reason := f"The processor withheld {withheld}.")
    arguments = {"amount_cents": gap, "reason": reason}
    yield from desk.make(Change("record_adjustment", paid["id"], "adjusted", arguments, gap, gap))
