"""Proposes cuts, with no model: half of the sentences, and fewer where that breaks cases."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from functools import partial

from ratchet._improve.proposers import Observations
from ratchet._results.records import Case, Run
from ratchet._revise import placing
from ratchet._revise.limits import Limits
from ratchet._revise.parent import PARSERS
from ratchet._revise.proposal import Edit, RefusalError
from ratchet._revise.reviser import Draft
from ratchet._terminal import plural

_BETWEEN_SENTENCES = re.compile(r"(?<=[^\W\d]{2}[.!?]) (?=[A-Z])|(?<=。)")
_STEM = re.compile(r"([^\W\d_]{5})\w*")


class Cuts:
    name = "cuts"

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._waiting: deque[Sequence[str]] = deque()
        self._last: tuple[str, Sequence[str]] | None = None
        """The text that the latest cut was made in, and the sentences that it took."""

    def failures(self, runs: Sequence[Run]) -> int:
        return 0

    def propose(self, seen: Observations) -> Iterator[Draft]:
        text, suffix = seen.text, self._limits.suffix
        if not self._last:
            lines = (placing.prose(text, suffix) if suffix in PARSERS else text).splitlines()
            self._halve([each for line in lines for each in _sentences(line) if each.strip()])
        elif self._last[0] == text:
            self._halve(self._last[1])
        while self._waiting:
            self._last = text, (cut := self._waiting.popleft())
            shorten = partial(_without, cut)
            try:
                after = (
                    placing.with_prose(text, suffix, shorten)
                    if suffix in PARSERS
                    else shorten(text)
                )
                self._limits.check(text, after, runs=())
            except RefusalError:
                self._halve(cut)
            else:
                edits = [Edit(each, "", "The cases pass without it.", []) for each in cut]
                why = f"Cuts {plural(len(cut), 'sentence')}."
                yield Draft(text, after, "revised", why, edits, proposer=self.name, goal="cost")
                return

    def _halve(self, sentences: Sequence[str]) -> None:
        if middle := len(sentences) // 2:
            self._waiting += (sentences[middle:], sentences[:middle])


def uncovered(steps: Sequence[Draft], cases: Sequence[Case]) -> list[str]:
    """The cut text that shares no long word with any case, but for the commonest words."""
    cut = [e.old.strip() for s in steps if s.goal == "cost" for e in s.edits if not e.new.strip()]
    if not cut:
        return []
    checks = ([check.get("value") for check in case.assertions] for case in cases)
    counts = Counter(
        s for c, values in zip(cases, checks, strict=True) for s in _stems([c.input, values])
    )
    telling = {stem for stem, count in counts.items() if count <= len(cases) / 2}
    return [text for text in cut if telling.isdisjoint(_stems(text))]


def _stems(value: object) -> set[str]:
    return set(_STEM.findall(str(value).casefold()))


def _sentences(line: str) -> list[str]:
    return _BETWEEN_SENTENCES.split(line)


def _without(cut: Sequence[str], text: str) -> str:
    left, lines = Counter(cut), []
    for line in text.split("\n"):
        kept = []
        for sentence in (sentences := _sentences(line)):
            left[sentence] -= 1
            kept += [sentence] * (left[sentence] < 0)
        lines += [line] if kept == sentences else [" ".join(kept)] * any(kept)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).lstrip("\n")
