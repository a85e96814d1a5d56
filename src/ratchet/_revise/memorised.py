"""Finds a case copied into the instructions: it would pass that case and teach nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ratchet._json import leaves
from ratchet._results.records import Run
from ratchet._secrets import scrub
from ratchet._terminal import clip

_TOKEN = re.compile(r"\w+(?:[@./+-]\w+)*")
_NAME = re.compile(r".+@.+|[^\W\d].*\d.*\d.*|\d{4,}")
"""An address, a code such as ORD-33, or a long number."""
_SHORTEST_QUOTE = 4
_LONG_QUOTE = 10
"""Words. A whole input counts as quoted from the first length, and part of one from the second."""
_COMMON = 0.2
"""What more than this share of the cases hold, such as a policy, belongs to no one case."""


def memorised(before: str, after: str, runs: Sequence[Run]) -> Iterator[str]:
    old, new = (f" {' '.join(_words(text))} " for text in (before, after))
    by_case = {run.case.id: run for run in runs}
    owners = defaultdict(list)
    for case, run in by_case.items():
        for mark in dict.fromkeys(_marks(run)):
            if f" {mark} " in new and f" {mark} " not in old:
                owners[mark].append(case)
    for mark, cases in owners.items():
        if len(cases) <= max(2, _COMMON * len(by_case)):
            yield (
                f"memorise the case {cases[0]}, from which they copy {clip(scrub(mark), 80)!r}. "
                "State the general rule"
            )


def _marks(run: Run) -> Iterator[str]:
    """What would give the case away."""
    yield from filter(_NAME.fullmatch, _words(run.case.id))
    for words in map(_words, leaves(run.case.input)):
        yield from filter(_NAME.fullmatch, words)
        if len(words) >= _SHORTEST_QUOTE:
            for start in range(max(0, len(words) - _LONG_QUOTE) + 1):
                yield " ".join(words[start : start + _LONG_QUOTE])
    results = [step.result for step in run.transcript.tool_steps] if run.transcript else []
    for text in leaves(results):
        yield from (w for w in _words(text) if _NAME.fullmatch(w) and not w.isdecimal())


def _words(text: str) -> list[str]:
    return [word[:200] for word in _TOKEN.findall(text.casefold())]
