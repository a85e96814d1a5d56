"""Reruns the cases in doubt, until they are cleared, traded or confirmed broken."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from ratchet._gate import rules
from ratchet._gate.rules import Criteria, Finding, looks_broken
from ratchet._gate.trades import Balance, cases_of
from ratchet._statistics.exact import e_value
from ratchet._statistics.pairs import Outcomes, Pair, Series
from ratchet._terminal import listing, plural

Draw: TypeAlias = Callable[[Sequence[str]], Sequence[Pair | None]]
"""Runs each listed case once more under both versions. None is a pair with an invalid run."""

MOST_RETESTS = 80
"""Pairs, for one case."""


@dataclass(frozen=True, slots=True)
class Breaks:
    finding: Finding | None = None
    """A block, a pass by a trade, or an invalid run. None where nothing stays in doubt."""
    broken: Sequence[str] = ()
    """The cases that are confirmed broken."""
    suspects: Sequence[str] = ()
    """Those that look broken, unconfirmed. The worst come first."""
    mended: Sequence[str] = ()

    @property
    def obstacle(self) -> Finding | None:
        return self.finding if self.finding and self.finding.outcome != "pass" else None

    @classmethod
    def of(
        cls, balance: Balance, finding: Finding | None, confirmed: Sequence[Series] = ()
    ) -> "Breaks":
        tally, broken = balance.outcomes.tally, cases_of(confirmed)
        looking = sorted(balance.doubts, key=lambda series: (tally(series).change, series))
        looking = [s for s in looking if looks_broken(tally(s)) or balance.is_strong(s)]
        suspects = [case for case in cases_of(looking) if case not in broken]
        return cls(finding, broken, suspects, balance.mended if broken or suspects else ())


def retest(outcomes: Outcomes, draw: Draw, rule: Criteria) -> Breaks:
    """Only the fresh runs can confirm, since the earlier ones picked the case.

    A gate retests twice, each time with half the chance of error. The runs join `outcomes`.
    """
    balance, fresh = Balance.of(outcomes, rule), Outcomes()
    lost = list(balance.doubts)
    confirmed: list[Series] = []
    enough = len(lost) / (rules.CASE_ALPHA * rule.share / 2)
    for _ in range(MOST_RETESTS):
        if finding := settled(balance, lost, confirmed):
            return Breaks.of(balance, finding, confirmed)
        if not (cases := _telling(balance, lost, confirmed)):
            break
        pairs = draw(cases)
        for case, pair in zip(cases, pairs, strict=True):
            if pair:
                outcomes.add_pair(case, pair)
                fresh.add_pair(case, pair)
        if not all(pairs):
            return Breaks.of(balance, rules.INVALID, confirmed)
        balance = Balance.of(outcomes, rule)
        confirmed = [s for s in lost if s in confirmed or e_value(fresh.tally(s)) >= enough]
        lost = [series for series in lost if series in balance.doubts or series in confirmed]
    return Breaks.of(balance, settled(replace(balance, hopes=[]), confirmed, confirmed), confirmed)


def settled(
    balance: Balance, lost: Sequence[Series], confirmed: Sequence[Series]
) -> Finding | None:
    """A trade that holds even if every doubt is a break, or a block that no hope can lift."""
    if confirmed and not balance.allows(confirmed, hopeful=True):
        return _block(confirmed)
    if groups := balance.fallen_groups(confirmed, hopeful=True):
        return Finding("blocked", f"These fell as a whole: {listing(list(groups))}.")
    # Under a margin nothing else sorts the breaks from the noise, and the verdict lists them.
    plain = not balance.rule.margin or all(s in confirmed or balance.is_strong(s) for s in lost)
    if lost and plain and balance.allows(lost) and not balance.fallen_groups(lost):
        return _trade(balance, lost)
    return None


def _telling(balance: Balance, lost: Sequence[Series], confirmed: Sequence[Series]) -> list[str]:
    """The cases whose next runs could settle it."""
    unsure = [series for series in lost if series not in confirmed]
    if balance.allows(lost):
        guarded = {s for members in balance.fallen_groups(lost).values() for s in members}
        cases = cases_of([s for s in unsure if s in guarded or not balance.is_strong(s)])
        return list(dict.fromkeys([*cases, *(balance.hopes if guarded & {*confirmed} else ())]))
    serious = [series for series in lost if series in confirmed or balance.is_strong(series)]
    hopes = balance.hopes if serious and balance.allows(serious[:1], hopeful=True) else []
    return list(dict.fromkeys([*cases_of(unsure), *hopes]))


def _trade(balance: Balance, lost: Sequence[Series]) -> Finding:
    mends, breaks = plural(len(balance.mended), "case"), len(cases_of(lost))
    within = f", within the margin of {balance.rule.margin * 100:g} points" * bool(
        balance.rule.margin
    )
    return Finding("pass", f"This is a trade: it mends {mends} and breaks {breaks:,}{within}.")


def _block(confirmed: Sequence[Series]) -> Finding:
    count = len(cases_of(confirmed))
    if all(series.check for series in confirmed):
        reason = f"A check newly fails in {plural(count, 'case')} that already failed another."
    else:
        reason = f"{plural(count, 'case')} {'is' if count == 1 else 'are'} confirmed broken."
    return Finding("blocked", reason)
