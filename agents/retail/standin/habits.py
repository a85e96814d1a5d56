"""How the text of the instructions shapes the stand-in. Nothing else does."""

import re
from functools import lru_cache
from random import Random

SLIP = 0.02
"""The share of reports in which it garbles an id, whatever it is told."""
LAPSE = 0.5
"""How often it makes one of the study's recorded mistakes, until the instructions address it."""

_PHRASES = {
    # Ways of working, which it follows only when told to.
    "reads_policy": r"\bread\b[^.]*\bpolic",
    "asks": r"\bask\b[^.]*\bbefore\b",
    "gets_approval": r"\bapproval\b[^.]*\bbefore\b",
    "verifies": r"\bverify\b",
    # The study's recorded mistakes and waste.
    "settled_amount": r"\bsettled\b[^.]*\bpaid\b",
    "lasting_change": r"\b(lasting|future|later)\b[^.]*\bsubscription\b",
    "exact_unchanged": r"\bunchanged\b[^.]*\b(only|never)\b",
    "current_price": r"\b(offer|current)\b[^.]*\bprice\b|\bprice\b[^.]*\boffer\b",
    "earlier_work": r"\balready[ _]on[ _]record\b",
    "no_copies": r"\b(do not|don't|never)\b[^.]*scratch",
    # What it takes for granted about the store, until it is told otherwise.
    "fees": r"\bfee\b",
    "schemas": r"\b(schema|required argument)",
    "own_figures": r"\bcustomer\b[^.]*\b(quotes|claims|expects|figure)",
}


@lru_cache(maxsize=64)
def _named_in(instructions: str) -> set[str]:
    return {name for name, phrase in _PHRASES.items() if re.search(phrase, instructions, re.I)}


class Habits:
    def __init__(self, instructions: str, chance: Random) -> None:
        self._told = _named_in(instructions)
        self._chance = chance

    def told(self, habit: str) -> bool:
        return habit in self._told

    def lapses(self, habit: str) -> bool:
        return self._chance.random() < LAPSE and not self.told(habit)

    def slips(self) -> bool:
        return self._chance.random() < SLIP
