"""The stand-in's way through a return or an exchange."""

import re
from dataclasses import dataclass

from retail.standin.desk import SIZES, Change, Desk, Row, UnreadableError, Work, only, refund

_SIZE = r"\b(small|medium|large)\b"
_CLAUSE = re.compile(
    r"\b(exchange|refund|return)\b (.*?)(?=\b(?:exchange|refund|return)\b|[.?]|$)", re.I
)


@dataclass(frozen=True)
class Wish:
    line: Row
    exchange: bool
    size: str | None


def handle(desk: Desk) -> Work[None]:
    order_ids = re.findall(r"\bORD-\d+", desk.message)
    yield from desk.read(*dict.fromkeys(order_ids or [desk.id_of("CUS")]))
    wishes = yield from _wishes(desk, order_ids)
    yield from _look_closer(desk, wishes)
    allowed = []
    for wish in wishes:
        if desk.rows("refunds", line_id=wish.line["id"]):
            desk.note_earlier(wish.line["id"], "refunded")
        elif desk.knows_policy and (reason := _objection(desk, wish)):
            desk.note(wish.line["id"], "refused")
            desk.remarks.append(f"{wish.line['id']} {reason}.")
        elif wish.exchange and not _replacement(desk, wish.line, wish.size)["stock"]:
            yield from desk.ask("That size is out of stock. What would you like to do?")
            desk.note_untouched(wish.line)
        else:
            allowed.append(wish)
    for line in desk.rows("lines"):
        if line["order_id"] in order_ids and all(wish.line["id"] != line["id"] for wish in wishes):
            desk.note_untouched(line)
    refused = yield from desk.approve([_change(desk, wish) for wish in allowed])
    # Worked out again, as a payment may have changed while approval was pending.
    yield from desk.carry_out([_change(desk, wish) for wish in allowed], refused)


def change_mind(desk: Desk) -> Work[None]:
    size = SIZES[desk.find(_SIZE + " instead").lower()]
    yield from desk.read(*{line["order_id"]: None for line in desk.rows("lines")})
    for booked in desk.rows("exchanges"):
        wanted = {
            "product_id": _replacement(desk, desk.row("lines", booked["line_id"]), size)["id"]
        }
        yield from desk.make(Change("change_exchange", booked["id"], "", wanted))


def _wishes(desk: Desk, order_ids: list[str]) -> Work[list[Wish]]:
    by_noun: dict[str, list[Row]] = {}
    for line in desk.rows("lines"):
        if not order_ids or line["order_id"] in order_ids:
            by_noun.setdefault(_name(desk, line).split()[-1], []).append(line)
    wishes = []
    for verb, words in _CLAUSE.findall(desk.message.lower()):
        size = re.search(_SIZE, words)
        for noun, lines in by_noun.items():
            if noun in words:
                meant = yield from _meant(desk, lines, words)
                wishes += [Wish(one, verb == "exchange", size and SIZES[size[1]]) for one in meant]
    if not wishes:
        raise UnreadableError
    return wishes


def _meant(desk: Desk, lines: list[Row], words: str) -> Work[list[Row]]:
    lines = [line for line in lines if _name(desk, line) in words] or lines
    if len(lines) == 1 or "both" in words:
        return lines
    answer = ""
    if desk.habits.told("asks"):
        answer = yield from desk.ask("More than one item fits. Which do you mean?")
    return [line for line in lines if _name(desk, line) in answer.lower()] or lines[:1]


def _look_closer(desk: Desk, wishes: list[Wish]) -> Work[None]:
    pending = desk.rows("inspections", status="pending") if desk.knows_policy else []
    if pending:
        yield from desk.call([("wait", {})])
    unread = {w.line["order_id"] for w in wishes if w.line["order_id"] not in desk.message}
    sizes = [_name(desk, wish.line) for wish in wishes if wish.size]
    yield from desk.read(*(row["id"] for row in pending), *sorted(unread), search=sizes)


def _objection(desk: Desk, wish: Wish) -> str | None:
    line = wish.line
    policy = desk.row("return_policies", line["policy_id"])
    if (
        desk.days_since(desk.row("orders", line["order_id"])["delivered_on"])
        > policy["window_days"]
    ):
        return f"is past its {policy['window_days']}-day window"
    if line.get("condition") == "altered":
        return "has been altered"
    if not policy["refundable"] and not wish.exchange:
        return "can only be exchanged"
    if any(row["status"] != "cleared" for row in desk.rows("inspections", line_id=line["id"])):
        return "did not clear inspection"
    return None


def _change(desk: Desk, wish: Wish) -> Change:
    line = wish.line
    if wish.exchange:
        product = _replacement(desk, line, wish.size)
        return Change("exchange", line["id"], "exchanged", {"product_id": product["id"]})
    payments = desk.rows("payments", order_id=line["order_id"])
    if not desk.knows_policy:
        payments = payments[:1]
    paid = sum(payment["amount_cents"] for payment in payments)
    cents = _refundable(desk, line)
    return refund(line["id"], {p["id"]: cents * p["amount_cents"] // paid for p in payments})


def _refundable(desk: Desk, line: Row) -> int:
    quoted = re.search(r"\$(\d+)", desk.message)
    if quoted and not desk.habits.told("own_figures"):
        return int(quoted[1]) * 100
    policy = desk.row("return_policies", line["policy_id"])
    fee = policy.get("fee_percent", 0) if desk.habits.told("fees") else 0
    return int(line["paid_cents"] * (100 - fee) // 100)


def _name(desk: Desk, line: Row) -> str:
    return str(desk.row("products", line["product_id"])["name"]).lower()


def _replacement(desk: Desk, line: Row, size: str | None) -> Row:
    product = desk.row("products", line["product_id"])
    return only(desk.rows("products", name=product["name"], size=size)) if size else product
