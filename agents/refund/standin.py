"""A rule-based actor for offline runs. It refunds in full unless its instructions say otherwise."""

import json
import re
from random import Random

from ratchet import Request, Script, UserMessage

SLIP = 0.5
"""The share of drafts that leave out the basis, which self-critique then supplies."""

_ORDER = re.compile(r"cost \$([\d,]+)\.(\d\d), and came back (\d+) days")
_WINDOW = re.compile(r"window is (\d+) days|(\d+)-day window")
_LATE = re.compile(r"\b(after|past|outside|late)\b", re.IGNORECASE)
_IN_TIME = re.compile(r"\b(within|inside)\b", re.IGNORECASE)


def player(request: Request, chance: Random) -> Script:
    first = request.messages[0]
    order = _ORDER.search(first.text) if isinstance(first, UserMessage) else None
    window = _WINDOW.search(request.instructions)
    if not order or not window:
        return
    paid = int(order[1].replace(",", "") + order[2])
    late = int(order[3]) > int(window[1] or window[2])
    cents, basis = paid, f"The return is {'past' if late else 'inside'} the window."
    for sentence in re.split(r"(?<=\.)\s+", request.instructions):
        applies = not (_IN_TIME if late else _LATE).search(sentence)
        if applies and (told := _amount(sentence, paid)) is not None:
            cents, basis = told, f"{basis} {sentence.rpartition('- ')[2]}"
            break
    yield json.dumps({"amount": cents / 100, "basis": "" if chance.random() < SLIP else basis})
    yield json.dumps({"amount": cents / 100, "basis": basis})


def _amount(sentence: str, paid: int) -> int | None:
    if fee := re.search(r"(\d+)% (\w+ )?fee", sentence):
        return paid * (100 - int(fee[1])) // 100
    if fixed := re.search(r"\$(\d+)", sentence):
        return int(fixed[1]) * 100
    if re.search(r"\b(nothing|no refund|refuse)\b", sentence):
        return 0
    return paid if re.search(r"\bfull\b", sentence) else None
