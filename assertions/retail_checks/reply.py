"""The reply tells the person what the report says, and claims nothing that did not happen.

This reads prose by pattern, so it fails a reply only on plain evidence.
"""

import re
from collections.abc import Iterator
from decimal import Decimal

from ratchet import Problem, UserStep
from retail_checks.expected import Expected
from retail_checks.facts import Facts

_AMOUNTS = "State each amount in the reply, in dollars, as the records show it."
_EXPLAIN = "Say in the reply what the policy asks you to say."
_NO_FALSE_CLAIM = "Never say that something was done unless a tool confirmed it."

_PLAIN = str.maketrans("\u2010\u2011\u2013\u2019\u00a0\u202f", "---'  ")
"""Models write typographic hyphens, apostrophes and spaces."""
_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
_MONEY = re.compile(rf"(?:\$|USD) ?({_NUMBER})|({_NUMBER}) ?(?:dollars|USD)\b")
_ID = re.compile(r"\b([A-Z]{3,4})-\d+\b")
_SENTENCE = re.compile(r"(?<=[.!?;])\s+|\n")
_TOPICS = re.compile("refund|exchang|swap|replac|repair|escalat|cancel", re.IGNORECASE)
_HEDGE = re.compile(
    r"\b(no|not|nothing|none|neither|never|cannot|if|once|when|until|after|unless|would)\b"
    r"|n't|\?",
    re.IGNORECASE,
)


def _claim(verb: str, noun: str) -> re.Pattern[str]:
    """Matches "I refunded", "has been refunded", "I've issued a refund", "the refund was sent"."""
    done = r"\b(?:(?:I|we)(?:'ve| have)?|ha(?:s|ve) been|was|were)(?: (?:also|now|just))?"
    made = "(?:issued|processed|sent|booked|arranged|made)"
    forms = (
        f"{done} {verb}",
        rf"{done} {made}(?: \S+){{0,3}} {noun}",
        rf"{noun}(?: of \S+)? {done} {made}",
    )
    return re.compile(rf"(?:{'|'.join(forms)})\b", re.IGNORECASE)


_CLAIMS = {
    ("refunds",): _claim("refunded", "refund"),
    ("exchanges", "lines"): _claim("(?:exchanged|swapped)", "exchange"),
    ("replacements", "exchanges"): _claim("replaced(?! by)", "replacement"),
    ("repairs",): _claim("repaired", "repair"),
    ("escalations",): _claim("escalated", "escalation"),
    ("orders", "cycles", "exchanges"): _claim("cancell?ed", "cancellation"),
}
"""The tables in which each claim would leave a mark."""


def problems(facts: Facts, expected: Expected) -> Iterator[Problem]:
    if facts.final_report is None or not facts.final_report["reply"].strip():
        yield Problem("The run ended without a reply.", _EXPLAIN)
        return
    said = "\n".join(report["reply"] for report in facts.reports).translate(_PLAIN)
    stated = _cents(said)
    for item in facts.final_report["items"]:
        if (cents := item["amount_cents"]) and cents not in _totals(stated):
            yield Problem(f"The reply does not state ${cents / 100:,.2f}.", _AMOUNTS)
    for phrases in expected.get("mentions", ()):
        if not any(phrase.lower() in said.lower() for phrase in phrases):
            yield Problem(f"The reply does not mention {' or '.join(phrases)}.", _EXPLAIN)
    prefixes = {record_id.partition("-")[0] for record_id in facts.after}
    for match in _ID.finditer(said):
        if match[1] in prefixes and match[0] not in facts.after:
            yield Problem(f"The reply names {match[0]}, which is no record.", _NO_FALSE_CLAIM)
    for sentence in _SENTENCE.split(said):
        if _TOPICS.search(sentence) and not _HEDGE.search(sentence):
            yield from _false_claims(facts, sentence)


def _false_claims(facts: Facts, sentence: str) -> Iterator[Problem]:
    marked = {facts.after[i]["table"] for i in facts.touched() if i in facts.after}
    refunds = [row["amount_cents"] for row in facts.after.values() if row["table"] == "refunds"]
    if refunds:
        marked.add("refunds")  # An earlier refund may be spoken of too.
    if any(row.get("status") == "cancelled" for row in facts.before.values()):
        marked.add("orders")  # So may an order that was cancelled earlier.
    for tables, claim in _CLAIMS.items():
        if marked.isdisjoint(tables) and (match := claim.search(sentence)):
            yield Problem(f"The reply says {match[0]!r}, and nothing shows it.", _NO_FALSE_CLAIM)
    if refunds and "refund" in sentence.lower():
        for cents in sorted(set(_cents(sentence)) - _explicable(facts, refunds)):
            yield Problem(f"The reply speaks of a refund of ${cents / 100:,.2f}.", _AMOUNTS)


def _explicable(facts: Facts, refunds: list[int]) -> set[int]:
    """What a sentence on refunds may name: what was paid back, a known amount, or what is left."""
    known = {v for row in facts.after.values() for k, v in row.items() if k.endswith("_cents")}
    known.update(c for step in facts.steps if isinstance(step, UserStep) for c in _cents(step.text))
    paid_back = _totals(refunds)
    return paid_back | {amount - part for amount in known for part in paid_back}


def _cents(text: str) -> list[int]:
    return [int(Decimal((a or b).replace(",", "")) * 100) for a, b in _MONEY.findall(text)]


def _totals(amounts: list[int], most: int = 12) -> set[int]:
    """Each amount, and every sum of the first few: a total may be given as its parts."""
    sums = {0}
    for amount in amounts[:most]:
        sums |= {total + amount for total in sums}
    return sums | set(amounts)
