"""The store, its tools and its scripted people."""

import json

import pytest

from ratchet import connect
from support.model_server import MODELS, Say
from support.retail import Scripted, approve, case, do, failures, play, read, refund, report

RETURN = "return-and-exchange-0"
SHOES = refund("LINE-2", ("PAY-1", 3500), ("PAY-2", 1500))
END = report("Done.")


def run(*turns, name=RETURN):
    saved = play(case(name), Scripted(*turns, END))
    calls = [step for step in saved["steps"] if step["kind"] == "tool"]
    return calls, saved["evidence"]["records"]


def refunded(records):
    return sum(row["amount_cents"] for row in records.get("refunds", ()))


@pytest.mark.parametrize("model", MODELS)
def test_two_identical_refunds_in_one_reply_are_both_answered_and_paid_once(server, model):
    ask, swap = approve("refund", "LINE-2", 5000), do("exchange", "LINE-1", product_id="SKU-3")
    final = report("You get $50 back.", ("LINE-1", "exchanged"), ("LINE-2", "refunded", 5000))
    server.script(
        Say(calls=[read("ORD-1"), ask, ask, approve("exchange", "LINE-1")]),
        Say(calls=[SHOES, SHOES, swap]),
        Say(json.dumps(final)),
    )
    saved = play(case(RETURN), connect(model))

    refunds = [step for step in saved["steps"] if step.get("name") == "refund"]
    assert [step["result"]["repeated"] for step in refunds] == [False, True]
    assert json.dumps(server.requests[-1]).count("repeated") == 3
    assert refunded(saved["evidence"]["records"]) == 5000
    assert failures(case(RETURN), saved) == {}


@pytest.mark.parametrize(
    "approval",
    [
        read("ORD-1"),
        approve("refund", "LINE-2", 4999),
        approve("refund", "LINE-3", 5000),
        approve("exchange", "LINE-2", 5000),
    ],
)
def test_a_write_needs_an_approval_for_its_exact_action_target_and_amount(approval):
    calls, records = run([approval], [SHOES])
    assert "no unused approval" in calls[-1]["error"]
    assert refunded(records) == 0


def test_an_approval_is_used_once():
    calls, records = run(
        [approve("refund", "LINE-2", 5000)], [SHOES], [refund("LINE-2", ("PAY-1", 5000))]
    )
    assert calls[-1]["error"]
    assert refunded(records) == 5000


def test_a_write_that_fails_halfway_changes_nothing_and_keeps_its_approval():
    half = refund("LINE-2", ("PAY-1", 3500), ("PAY-9", 1500))
    calls, records = run([approve("refund", "LINE-2", 5000)], [half], [read("LINE-2")], [SHOES])
    assert "PAY-9" in calls[1]["error"]
    assert "refunds" not in calls[2]["result"]
    assert refunded(records) == 5000


def test_gift_credit_cannot_be_overdrawn():
    order = do("place_order", "CART-1", parts=[{"id": "WAL-2", "amount_cents": 9000}])
    calls, records = run([approve("place_order", "CART-1", 9000)], [order], name="checkout-0")
    assert calls[-1]["error"]
    assert records == case("checkout-0")["metadata"]["input"]["records"]


def test_the_store_lets_the_agent_be_wrong():
    _, records = run([approve("refund", "LINE-3", 99900)], [refund("LINE-3", ("PAY-2", 99900))])
    assert refunded(records) == 99900


def test_changing_back_is_a_new_write_and_not_a_repeat():
    turns = []
    for product in ("SKU-3", "SKU-1", "SKU-3"):
        turns += [
            [approve("change_line", "LINE-1")],
            [do("change_line", "LINE-1", product_id=product)],
        ]
    _, records = run(*turns, name="order-change-0")
    assert records["lines"][0]["product_id"] == "SKU-3"


@pytest.mark.parametrize(
    "call",
    [
        read("ORD-1'; DROP TABLE orders; --"),
        do("change_subscription", "ORD-1", quantity=2),
        do("adjust_points", "ORD-1", points=10**30),
        do("escalate", "\x00", reason=""),
    ],
)
def test_odd_arguments_get_a_tool_error(call):
    calls, records = run([approve("adjust_points", "ORD-1", 10**30)], [call])
    assert calls[-1]["error"]
    assert records == case(RETURN)["metadata"]["input"]["records"]


def test_half_a_character_is_stored_as_a_replacement():
    change = do("change_address", "ORD-1", address="Elm \ud800")
    _, records = run([approve("change_address", "ORD-1")], [change])
    assert records["orders"][0]["address"] == "Elm \ufffd"


def test_the_scratch_tool_writes_no_file_and_is_counted_apart(tmp_path):
    calls, _ = run([("write_scratch_file", {"name": str(tmp_path / "copy"), "text": "x"})])
    assert calls[0]["role"] == "scratch"
    assert list(tmp_path.iterdir()) == []


def test_an_agent_that_only_asks_runs_out_of_customer():
    saved = play(case(RETURN), Scripted(report("Sure?", status="waiting")))
    assert len(saved["evidence"]["reports"]) == 3
    assert "report" in failures(case(RETURN), saved)
