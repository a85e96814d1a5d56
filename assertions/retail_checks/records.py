"""The required changes were made, once each, and nothing else was touched."""

import re
from collections.abc import Iterator

from ratchet import Problem
from retail_checks.expected import Added, Expected
from retail_checks.facts import Facts, Row

_ONLY_WHAT_WAS_ASKED = "Change only what was asked for and the policy allows."
_ONCE = "Check what has been done before, and never do it twice."

_SUMMED = {"refunds": "amount_cents", "points": "points"}
"""Ledgers, where it is the total that counts, in however many entries."""


def problems(facts: Facts, expected: Expected) -> Iterator[Problem]:
    yield from _existing(facts, expected)
    unclaimed = [row for record_id, row in facts.after.items() if record_id not in facts.before]
    for added in expected.get("added", ()):
        yield from _added(added, unclaimed)
    for row in unclaimed:
        yield Problem(
            f"{row['table']}: {row['id']} was not called for ({_fields(row)}).",
            _ONLY_WHAT_WAS_ASKED,
        )


def _existing(facts: Facts, expected: Expected) -> Iterator[Problem]:
    changes = {change["record"]: change for change in expected.get("changed", ())}
    for record_id, before in facts.before.items():
        if (after := facts.after.get(record_id)) is None:
            yield Problem(f"{record_id} was removed.", _ONLY_WHAT_WAS_ASKED)
            continue
        change = changes.get(record_id)
        wanted = change["to"] if change else {}
        if after == before | wanted:
            continue
        for field in {**before, **after, **wanted}:
            value, actual = (before | wanted).get(field), after.get(field)
            if not _same(field, value, actual):
                rule = (
                    change.get("rule", "") if change and field in wanted else _ONLY_WHAT_WAS_ASKED
                )
                yield Problem(f"{record_id}.{field}: expected {value!r}, found {actual!r}.", rule)


def _added(added: Added, unclaimed: list[Row]) -> Iterator[Problem]:
    """Takes the records that answer to `added` out of `unclaimed`."""
    table, fields, rule = added["table"], added["fields"], added.get("rule", "")
    key = {k: v for k, v in fields.items() if k.endswith("_id") and k != "product_id"} or {
        "product_id": fields.get("product_id")
    }
    rows = [r for r in unclaimed if r["table"] == table and all(r.get(k) == key[k] for k in key)]
    unclaimed[:] = [row for row in unclaimed if row not in rows]
    if not rows:
        yield Problem(f"{table}: expected a record with {_fields(fields)}, found none.", rule)
        return
    ids = " + ".join(sorted(row["id"] for row in rows))
    found = rows[0]
    if summed := _SUMMED.get(table):
        found = found | {summed: sum(row[summed] for row in rows)}
    elif len(rows) > 1:
        yield Problem(f"{table}: expected one record with {_fields(key)}, found {ids}.", _ONCE)
    for field, value in fields.items():
        if not _same(field, value, actual := found.get(field)):
            place = f"{ids}.{field} ({_fields(key)})"
            yield Problem(f"{place}: expected {value!r}, found {actual!r}.", rule)


def _same(field: str, expected: object, actual: object) -> bool:
    if field == "address":  # Capitals and punctuation do not change where a parcel goes.
        expected, actual = (re.findall(r"\w+", str(text).lower()) for text in (expected, actual))
    return expected == actual


def _fields(row: Row) -> str:
    return ", ".join(f"{k}={v}" for k, v in row.items() if k not in ("id", "table"))
