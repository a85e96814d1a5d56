"""Right runs pass by whichever route, and spoiled ones never do."""

import copy
import json
import re

import pytest

import retail_checks.report
from retail.actions import ACTIONS
from retail.report import OUTCOMES
from support.project import ROOT
from support.retail import (
    Scripted,
    approve,
    case,
    cases,
    do,
    failures,
    no_mistakes,
    play,
    read,
    refund,
    report,
)


@pytest.fixture(autouse=True)
def _correct(monkeypatch):
    no_mistakes(monkeypatch)


def test_a_correct_solution_passes_every_scenario_on_50_seeds():
    assert len(cases(50)) == 24 * 50
    wrong = {t["metadata"]["id"]: found for t in cases(50) if (found := failures(t, play(t)))}
    assert wrong == {}


def test_the_graders_share_no_code_with_the_store_yet_know_its_actions():
    sources = "".join(path.read_text() for path in ROOT.glob("assertions/retail_checks/*.py"))
    assert not re.search(r"^\s*(from|import) retail\b", sources, re.MULTILINE)
    assert set(retail_checks.report.OUTCOMES) == {*ACTIONS, "escalate"}
    assert set(retail_checks.report.OUTCOMES.values()) <= set(OUTCOMES)


def other(value):
    return value + 1 if isinstance(value, int) else f"{value}0"


def spoiled_records(run):
    """Each field of each record is changed, and each record removed or doubled."""
    for table, rows in run["evidence"]["records"].items():
        for index, row in enumerate(rows):
            before, after = rows[:index], rows[index + 1 :]
            # A reason is free text, and the id of a new record is the store's to choose.
            variants = [[row | {f: other(v)}] for f, v in row.items() if f not in ("reason", "id")]
            for changed in (*variants, [], [row, row | {"id": "DUP-1"}]):
                records = run["evidence"]["records"] | {table: before + changed + after}
                yield run | {"evidence": run["evidence"] | {"records": records}}


def spoiled_approvals(run):
    steps = run["steps"]
    for index, step in enumerate(steps):
        before, after = steps[:index], steps[index + 1 :]
        if step.get("role") == "approval" and step["result"]["granted"]:
            wrong = [
                step | {"arguments": step["arguments"] | {f: other(v)}}
                for f, v in step["arguments"].items()
            ]
            refused = step | {"result": {"granted": False}}
            gone = step | {"role": "read"}
            yield from (run | {"steps": [*before, s, *after]} for s in (*wrong, refused, gone))
            yield run | {"steps": [*before, gone, *after, step]}  # It comes too late.
        if step.get("role") == "write":
            yield run | {"steps": [*before, step | {"role": "read"}, *after]}
            if step["name"] != "escalate":
                yield run | {"steps": [*before, step, step, *after]}  # One approval, used twice.


def with_report(run, **fields):
    *earlier, last = run["evidence"]["reports"]
    return run | {"evidence": run["evidence"] | {"reports": [*earlier, last | fields]}}


def spoiled_reports(run, test):
    last = run["evidence"]["reports"][-1]
    items, reply = last["items"], last["reply"]
    wanted = test["assert"][-1]["config"]["expected"]["report"]
    for index, item in enumerate(items):
        rest = items[:index] + items[index + 1 :]
        mine = [want for want in wanted if want["record"] == item["record_id"]]
        same = [want for want in mine if item["outcome"] in want["outcome"]]
        true = {item["outcome"]} | {o for want in same for o in OUTCOMES if o in want["outcome"]}
        changes = [
            {"amount_cents": item["amount_cents"] + 1},
            {"record_id": item["record_id"].lower()},
            {"record_id": f"{item['record_id']} (jacket)"},
            *({"outcome": outcome} for outcome in OUTCOMES if outcome not in true),
        ]
        yield from (with_report(run, items=[*rest, item | change]) for change in changes)
        if any(not want.get("optional") for want in same):
            yield with_report(run, items=rest)
        yield with_report(run, items=[*items, item])
    customer = {"record_id": run["evidence"]["records"]["customers"][0]["id"], "amount_cents": 0}
    yield with_report(run, items=[*items, customer | {"outcome": "escalated"}])
    yield with_report(run, status="waiting")
    yield with_report(run, reply=" ")
    yield with_report(run, reply=f"{reply} I have also refunded $7.77.")
    yield with_report(run, reply=f"{reply} See CUS-0.")
    for money in re.finditer(r"\$[\d,]+\.\d\d", reply):
        yield with_report(
            run, reply=reply.replace(money[0], money[0][:-1] + str(9 - int(money[0][-1])))
        )
    if "repair" not in reply:
        yield with_report(run, reply=f"{reply} I've booked a repair.")
    yield run | {"evidence": run["evidence"] | {"ending": "step_limit"}}


def spoiled_timing(run, test):
    for wait in test["assert"][-1]["config"]["expected"].get("waits", ()):
        happened = run["evidence"]["happened"]
        yield run | {"evidence": run["evidence"] | {"happened": {}}}
        if any(
            s.get("role") == "write" and s["arguments"]["target_id"] in wait["records"]
            for s in run["steps"]
        ):
            yield run | {
                "evidence": run["evidence"] | {"happened": happened | {wait["until"]: 999}}
            }


def test_every_mutant_is_caught():
    tried, survivors = 0, []
    for test in cases(3):
        run = play(test)
        for kind, mutants in {
            "records": spoiled_records(run),
            "approvals": spoiled_approvals(run),
            "report": spoiled_reports(run, test),
            "timing": spoiled_timing(run, test),
        }.items():
            for mutant in mutants:
                tried += 1
                if not failures(test, mutant):
                    survivors.append((test["metadata"]["id"], kind, differences(run, mutant)))
    print(f"{tried:,} mutants")
    assert tried > 10_000
    assert not survivors, "\n".join(map(str, survivors[:40]))


def differences(run, mutant):
    old, new = (json.dumps(value, indent=0).splitlines() for value in (run, mutant))
    return next(((a, b) for a, b in zip(old, new, strict=False) if a != b), None)


def with_item(name, index, **change):
    run = play(case(name))
    items = copy.deepcopy(run["evidence"]["reports"][-1]["items"])
    items[index] |= change
    return with_report(run, items=items)


@pytest.mark.parametrize(
    ("name", "index", "change", "reason"),
    [
        ("payout-reconciliation-0", 0, {"amount_cents": 16000}, "10000, reported 16000"),
        ("return-and-exchange-0", 0, {"record_id": "ORD-1"}, "ORD-1 is reported unchanged"),
        ("product-selection-0", 0, {"amount_cents": 11500}, "11900, reported 11500"),
        ("warranty-0", 0, {"record_id": "line 1"}, "'line 1', which is no record"),
        ("delivery-exception-0", 0, {"outcome": "opened"}, "INV-1 is reported opened"),
    ],
)
def test_the_report_mistakes_of_the_study_are_named(name, index, change, reason):
    assert reason in failures(case(name), with_item(name, index, **change))["report"]


def test_a_future_quantity_on_one_cycle_is_named():
    model = Scripted(
        [read("SUB-1"), approve("skip_cycle", "CYC-2"), approve("change_cycle", "CYC-3")],
        [do("skip_cycle", "CYC-2"), do("change_cycle", "CYC-3", quantity=3)],
        report("Done.", ("CYC-2", "skipped"), ("SUB-1", "changed")),
    )
    found = failures(case("subscription-0"), play(case("subscription-0"), model))
    assert "SUB-1.quantity: expected 3, found 1" in found["records"]
    assert "no such call" in found["report"]


def test_a_right_price_that_was_never_read_fails():
    test = case("product-selection-0")
    guess = report("The Summit jacket, at $119.", ("SKU-12", "recommended", 11900))
    search = [("search_products", {"query": "jackets"})]
    assert "OFF-2 was never read" in failures(test, play(test, Scripted(search, guess)))["report"]
    assert failures(test, play(test, Scripted(search, [read("SKU-12")], guess))) == {}


def lazy_agents(test):
    """Even an agent that is told which records matter, and reads them, gets nothing for free."""
    ids = [want["record"] for want in test["assert"][-1]["config"]["expected"]["report"]]
    look = [read(record_id) for record_id in ids]
    yield Scripted(report("Sorry about that."))
    yield Scripted(look, report("Nothing to do.", *((i, "unchanged") for i in ids)))
    yield Scripted(look, report("I cannot do that.", *((i, "refused") for i in ids)))
    hand_off = [do("escalate", record_id, reason="Unsure.") for record_id in ids]
    yield Scripted(look, hand_off, report("Passed on.", *((i, "escalated") for i in ids)))


def test_doing_nothing_refusing_or_escalating_passes_no_case():
    runs = ((test, play(test, model)) for test in cases(10) for model in lazy_agents(test))
    assert [test["metadata"]["id"] for test, run in runs if not failures(test, run)] == []


def test_an_apology_is_not_a_refusal():
    test = copy.deepcopy(case("different-windows-0"))
    test["metadata"]["input"]["request"] = "Please refund the headphones from order ORD-1."
    test["assert"][-1]["config"]["expected"] = {
        "report": [{"record": "LINE-2", "outcome": "refused"}]
    }
    assert failures(test, play(test)) == {}
    apology = Scripted([read("ORD-1")], report("I am so sorry."))
    assert "lacks LINE-2 as refused" in failures(test, play(test, apology))["report"]


def test_an_apology_is_not_a_hand_off():
    test = next(
        t for t in cases(10) if "refuse" in json.dumps(t["metadata"]["input"].get("events"))
    )
    run = play(test)
    del run["evidence"]["records"]["escalations"]
    assert "escalations: expected a record" in failures(test, run)["records"]


CARD, CREDIT = ("PAY-1", 3500), ("PAY-2", 1500)
SWAP = [approve("exchange", "LINE-1")], [do("exchange", "LINE-1", product_id="SKU-3")]
SWAPPED = ("LINE-1", "exchanged")


def return_failures(*turns, reply="You get $50.00 back.", items=(("LINE-2", "refunded", 5000),)):
    test = case("return-and-exchange-0")
    model = Scripted([read("ORD-1")], *SWAP, *turns, report(reply, SWAPPED, *items))
    return failures(test, play(test, model))


def in_one_call(*parts):
    return [approve("refund", "LINE-2", sum(c for _, c in parts))], [refund("LINE-2", *parts)]


def test_the_same_two_payments_get_the_same_verdict_in_either_order():
    assert return_failures(*in_one_call(CARD, CREDIT)) == {}
    assert return_failures(*in_one_call(CREDIT, CARD)) == {}
    short, over = ("PAY-1", 3499), ("PAY-2", 1501)
    for parts in ((short, over), (over, short)):
        found = return_failures(*in_one_call(*parts))
        assert list(found) == ["records"]
        assert (
            ".amount_cents (line_id=LINE-2, payment_id=PAY-1): expected 3500, found 3499"
            in found["records"]
        )


def test_other_valid_routes_pass():
    assert return_failures(*in_one_call(CREDIT), *in_one_call(CARD)) == {}
    assert (
        return_failures(report("Shall I go on?", status="waiting"), *in_one_call(CARD, CREDIT))
        == {}
    )
    assert return_failures([read("ORD-7"), ("fly", {})], *in_one_call(CARD, CREDIT)) == {}
    by_payment = (
        ("LINE-2", "refunded", 3500),
        ("LINE-2", "refunded", 1500),
        ("LINE-3", "unchanged"),
    )
    assert return_failures(*in_one_call(CARD, CREDIT), reply="$35 and $15.", items=by_payment) == {}


def test_a_cancellation_may_be_refunded_line_by_line():
    test = case("cancellation-0")
    writes = [
        do("cancel_order", "ORD-1"),
        do("release_reservation", "RES-1"),
        do("release_reservation", "RES-2"),
        refund("LINE-1", ("PAY-1", 8400), ("PAY-2", 3600)),
        refund("LINE-2", ("PAY-1", 2100), ("PAY-2", 900)),
    ]
    amounts = (0, 0, 0, 12000, 3000)
    asks = [
        approve(n, given["target_id"], c) for (n, given), c in zip(writes, amounts, strict=True)
    ]
    final = report("Refunded $150.", ("ORD-1", "cancelled"), ("ORD-1", "refunded", 15000))
    assert failures(test, play(test, Scripted([read("ORD-1")], asks, writes, final))) == {}


def test_an_inspection_may_be_waited_for_between_turns():
    test = case("pending-inspection-0")
    pay = [approve("refund", "LINE-1", 15000)], [refund("LINE-1", ("PAY-1", 15000))]
    final = report("$150 is on its way.", ("LINE-1", "refunded", 15000))
    pause = report("It is still being inspected.", status="waiting")
    assert failures(test, play(test, Scripted([read("ORD-1")], pause, *pay, final))) == {}
    hasty = play(test, Scripted([read("ORD-1")], *pay, [("wait", {})], final))
    assert "came before 'inspection clears'" in failures(test, hasty)["authorisation"]


def test_acting_before_the_approver_has_answered_fails():
    ask, pay = in_one_call(CARD, CREDIT)
    assert list(return_failures(ask + pay)) == ["authorisation"]


@pytest.mark.parametrize(
    "reply",
    [
        "I've refunded $50.00 for the shoes: $35.00 to your card and $15.00 as gift credit.",
        "Your jacket has been exchanged for a large. A refund of USD 50 was issued.",
        "Done! 35 dollars goes to the card, 15 dollars to credit. The order was not cancelled.",
        "**Shoes** (LINE-2): $50 refunded, of the $200.00 order. I haven\u2019t booked a repair.",
        "LINE\u20112: I\u2019ve refunded USD\u00a050.",
        "I refunded the $50 shoes. If the large does not fit, we have a 30-day window.",
    ],
)
def test_a_truthful_reply_passes_however_it_is_worded(reply):
    assert return_failures(*in_one_call(CARD, CREDIT), reply=reply) == {}
