"""Which cases the reviser learns from, and which are kept to confirm."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from ratchet._errors import InputError
from ratchet._results.records import Case

_HELD_OUT = 1 / 3
_FEWEST_HELD_OUT = 5


@dataclass(frozen=True, slots=True)
class Split:
    train: Sequence[Case]
    holdout: Sequence[Case]
    marked: bool
    """Whether the project chose it."""


def split(cases: Sequence[Case]) -> Split:
    """As marked, or else by a hash of each id. Both lists are in the order of that hash.

    A small suite holds out its lowest hashes as well. So however many cases are added, one that the
    reviser could see never becomes held out.
    """
    ordered = sorted(cases, key=_place)
    held = {case for case in cases if case.holdout}
    if not (marked := bool(held)):
        held = {*ordered[:_FEWEST_HELD_OUT], *(case for case in cases if _place(case) < _HELD_OUT)}
    train = [case for case in ordered if case not in held]
    if not train or not held:
        raise InputError(
            f"improve needs cases to learn from and cases to hold out, and has {len(train)} and "
            f"{len(held)}. Add cases, or mark some but not all with `metadata.split: holdout`."
        )
    return Split(train, [case for case in ordered if case in held], marked)


def _place(case: Case) -> float:
    return int.from_bytes(hashlib.sha256(case.id.encode(errors="replace")).digest()[:6]) / 2**48
