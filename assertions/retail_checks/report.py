"""The structured report has every item that it should, and each item in it is true."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from ratchet import Problem
from retail_checks.expected import Expected, Reported
from retail_checks.facts import Facts

Claim: TypeAlias = tuple[str, str]
"""A record's id and an outcome."""

_COMPLETE = "Report each thing that you were asked about, as its policy says."
_EXACT_ID = "Copy each record id exactly as the store has it."
_READ_FIRST = "Read a record before you report on it."
_UNCHANGED = "Use unchanged only for the very record that was left alone, never for its order."
_EARLIER = "Report what was done before this conversation as already_on_record, not as your own."
_TRUE = "Report only what the records show."

OUTCOMES = {
    "place_order": "ordered",
    "change_line": "changed",
    "change_address": "changed",
    "cancel_order": "cancelled",
    "release_reservation": "released",
    "refund": "refunded",
    "exchange": "exchanged",
    "change_exchange": "changed",
    "send_replacement": "replaced",
    "open_investigation": "opened",
    "book_repair": "repair_booked",
    "adjust_points": "adjusted",
    "skip_cycle": "skipped",
    "change_cycle": "changed",
    "change_subscription": "changed",
    "order_stock": "ordered",
    "hold_lot": "held",
    "contact_buyer": "contacted",
    "record_adjustment": "adjusted",
    "escalate": "escalated",
}
_MOVES_MONEY = ("place_order", "refund", "record_adjustment")
_HISTORY = (
    "refunds",
    "exchanges",
    "investigations",
    "follow_ups",
    "adjustments",
    "purchase_orders",
    "points",
)
"""Tables whose records say that something was done."""


def problems(facts: Facts, expected: Expected) -> Iterator[Problem]:
    if (report := facts.final_report) is None or report["status"] != "done":
        yield Problem("The run ended without a finished report.", _COMPLETE)
        return
    seen = facts.seen()
    wanted = {(w["record"], outcome): w for w in expected["report"] for outcome in _outcomes(w)}
    claims: dict[Claim, int] = defaultdict(int)
    garbled = False
    for item in report["items"]:
        record_id, outcome = item["record_id"], item["outcome"]
        if record_id not in facts.after:
            garbled = True
            yield Problem(f"The report names {record_id!r}, which is no record.", _EXACT_ID)
            continue
        if not item["amount_cents"] and report["items"].count(item) > 1:
            yield Problem(f"The report has {record_id} as {outcome} more than once.", _TRUE)
        if record_id not in seen:
            yield Problem(f"The report names {record_id}, which was never read.", _READ_FIRST)
        claims[_resolve(facts, record_id, outcome, wanted), outcome] += item["amount_cents"]
    for record_id in expected.get("read", ()):
        if record_id not in seen:
            yield Problem(f"{record_id} was never read.", _READ_FIRST)
    for want in expected["report"]:
        missing = all((want["record"], outcome) not in claims for outcome in _outcomes(want))
        if missing and not want.get("optional"):
            detail = f"The report lacks {want['record']} as {' or '.join(_outcomes(want))}."
            yield Problem(detail, _EXACT_ID if garbled else _rule(want, _COMPLETE))
    done = _done(facts, wanted)
    for claim, cents in claims.items():
        yield from _untrue(facts, claim, cents, wanted.get(claim), done.get(claim))


def _untrue(
    facts: Facts, claim: Claim, cents: int, want: Reported | None, done: int | None
) -> Iterator[Problem]:
    record_id, outcome = claim
    rule = _rule(want, _TRUE) if want else _TRUE
    if outcome == "unchanged":
        if inside := [i for i in facts.touched() if record_id in facts.lineage(i)]:
            yield Problem(f"{record_id} is reported unchanged, but see {inside[0]}.", _UNCHANGED)
    elif outcome in OUTCOMES.values() and done is None:
        earlier = outcome != "escalated" and _has_history(facts, record_id)
        detail = f"{record_id} is reported {outcome}, but no such call was made."
        yield Problem(detail, _EARLIER if earlier else _TRUE)
        return
    elif want is None and done is None and not _was_on_record(facts, claim):
        yield Problem(f"{record_id} is reported {outcome}, which it is not.", _TRUE)
        return
    true_cents = done if done is not None else want.get("amount_cents", 0) if want else 0
    if cents != true_cents:
        detail = f"{record_id} {outcome}: expected amount_cents {true_cents}, reported {cents}."
        yield Problem(detail, rule)


def _resolve(facts: Facts, record_id: str, outcome: str, wanted: dict[Claim, Reported]) -> str:
    """The record that an item is about. A refund may stand for its line, a line for its order."""
    if outcome == "unchanged":
        return record_id
    subject = record_id if outcome == "already_on_record" else facts.subject(record_id)
    table = facts.after.get(subject, {}).get("table")
    if (outcome, table) == ("refunded", "lines") or _was_on_record(facts, (subject, outcome)):
        return next((i for i in facts.lineage(subject) if (i, outcome) in wanted), subject)
    return subject


def _done(facts: Facts, wanted: dict[Claim, Reported]) -> dict[Claim, int]:
    """What the recorded calls did, and the money that they moved."""
    done: dict[Claim, int] = defaultdict(int)
    for write in facts.writes:
        if write.written:
            outcome = OUTCOMES[write.action]
            cents = write.amount if write.action in _MOVES_MONEY else 0
            done[_resolve(facts, write.target, outcome, wanted), outcome] += cents
    return dict(done)


def _has_history(facts: Facts, record_id: str) -> bool:
    past = (i for i, row in facts.before.items() if row["table"] in _HISTORY)
    return any(record_id in facts.lineage(i) for i in past)


def _was_on_record(facts: Facts, claim: Claim) -> bool:
    table = facts.before.get(claim[0], {}).get("table")
    return claim[1] == "already_on_record" and table in _HISTORY


def _outcomes(want: Reported) -> Sequence[str]:
    return [want["outcome"]] if isinstance(want["outcome"], str) else want["outcome"]


def _rule(want: Reported, otherwise: str) -> str:
    usual = {"already_on_record": _EARLIER, "unchanged": _UNCHANGED}.get(_outcomes(want)[0])
    return want.get("rule") or usual or otherwise
