"""Which cases a change seems to have broken and mended, and whether those make up for these."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from ratchet._gate.rules import Criteria, looks_broken
from ratchet._statistics.beliefs import Beliefs
from ratchet._statistics.exact import fall_p_value, lower_p_value
from ratchet._statistics.pairs import Outcomes, Series, Tally

FEWEST_MENDS = 3

_OPEN = 1.6
"""The Bayes factor below which a doubt is given up."""
_STRONG = 40
_PLAIN_GAIN = 0.01
"""At this p-value for an overall gain, each case that looks mended is taken to be."""
_GROUP_ALPHA = 0.05
_CHECK = "the check "


@dataclass(frozen=True, slots=True)
class Balance:
    """A reading of all the runs so far."""

    doubts: Mapping[Series, float]
    """What may be broken, with the Bayes factor for that."""
    mended: list[str]
    hopes: list[str]
    """The cases that more runs might show to be mended."""
    outcomes: Outcomes
    rule: Criteria

    @classmethod
    def of(cls, outcomes: Outcomes, rule: Criteria) -> "Balance":
        tallies = outcomes.tallies
        beliefs = Beliefs(tallies.values())
        odds = {Series(case): beliefs.broken(tally) for case, tally in tallies.items()}
        if checks := outcomes.of_failing_cases():
            of_checks = Beliefs(checks.values())
            odds |= {s: of_checks.broken(t) for s, t in checks.items() if t != tallies[s.case]}
        doubts = {s: n for s, n in odds.items() if _is_open(outcomes.tally(s), n)}
        rises = {c: n for c, t in tallies.items() if t.change > 0 and (n := beliefs.mended(t)) > 1}
        plain = doubts and fall_p_value(t.swapped() for t in tallies.values()) <= _PLAIN_GAIN
        mended = [
            case
            for case, factor in rises.items()
            if factor >= _STRONG or (plain and looks_broken(tallies[case].swapped()))
        ]
        return cls(doubts, mended, sorted(rises.keys() - {*mended}), outcomes, rule)

    def is_strong(self, series: Series) -> bool:
        return self.doubts.get(series, 0) >= _STRONG

    def allows(self, lost: Collection[Series], hopeful: bool = False) -> bool:
        """Whether so many breaks may be traded. `hopeful` takes every hope as a mend."""
        mends = len(self.mended) + hopeful * len(self.hopes)
        enough = mends >= max(FEWEST_MENDS, len(cases_of(lost)))
        return not self.rule.strict and (enough or self.rule.margin > 0)

    def fallen_groups(
        self, lost: Collection[Series], hopeful: bool = False
    ) -> dict[str, list[Series]]:
        """The groups that have fallen as a whole if these are broken, each with its breaks.

        That is one which, net of its mends, lost two cases and half of those that passed, or more
        than chance would take from it.
        """
        breaks: dict[str, list[Series]] = defaultdict(list)
        for series in lost:
            for name, tally in self._groups(series.case):
                if tally.change < 0 or not name.startswith(_CHECK):
                    breaks[name].append(series)
        if not breaks:
            return {}
        risen = self.mended + self.hopes * hopeful
        mends = Counter(n for case in risen for n, t in self._groups(case) if t.change > 0)
        every = (group for case in self.outcomes.tallies for group in self._groups(case))
        passing = Counter(name for name, tally in every if 2 * tally[0] >= tally[1])
        all_passing = sum(2 * t[0] >= t[1] for t in self.outcomes.tallies.values())
        fallen = {}
        for name, members in breaks.items():
            changes = [-1] * len(cases_of(members)) + [1] * mends[name]
            whole = -sum(changes) >= max(2, passing[name] / 2)
            part = passing[name] < all_passing
            if whole or (part and lower_p_value(changes) <= _GROUP_ALPHA):
                fallen[name] = members
        return fallen

    def _groups(self, case: str) -> Iterator[tuple[str, Tally]]:
        yield from ((name, self.outcomes.tallies[case]) for name in self.rule.groups.get(case, ()))
        yield from ((_CHECK + s.check, t) for s, t in self.outcomes.of_checks(case).items())


def _is_open(tally: Tally, factor: float) -> bool:
    """One failure under each version says little of whether the base usually passes."""
    return tally.change <= 0 and factor > (_OPEN / 4 if tally == (0, 1, 0, 1) else _OPEN)


def cases_of(series: Collection[Series]) -> list[str]:
    return list(dict.fromkeys(each.case for each in series))
