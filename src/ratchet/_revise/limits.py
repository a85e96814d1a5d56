"""What a revision may not do. Each check costs nothing, and runs before any case does."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ratchet._parts.part import SEPARATOR
from ratchet._results.records import Case, Run
from ratchet._revise.expected import expected
from ratchet._revise.memorised import memorised
from ratchet._revise.parent import as_loaded, parsed
from ratchet._revise.placing import LOCKED
from ratchet._revise.proposal import RefusalError
from ratchet._revise.sections import SEVERAL, form_of, sections
from ratchet._terminal import clip
from ratchet._versions import split_rules

_TEMPLATE = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|\{[{%#]", re.DOTALL)
_REFERENCE = re.compile(r'"(?:file://|package:)[^"]*')


@dataclass(frozen=True, slots=True)
class Limits:
    suffix: str
    """Of the prompt file, which decides how promptfoo reads it."""
    longest: int
    """Characters, besides those of the rules."""
    cases: Sequence[Case] = ()
    """Those that have not run yet expect their answers too."""
    fit: Callable[[str], object] = str
    """Raises RefusalError for text that cannot be written back into its files."""

    def check(self, before: str, after: str, runs: Sequence[Run]) -> None:
        """Raises RefusalError with the first fault."""
        for fault in self._faults(before, after, runs):
            raise RefusalError(f"The edits {fault}.")
        self.fit(after)

    def check_rules(self, before: str, after: str) -> None:
        """The same for a change to the `## Rules` section, which no model is sent."""
        if LOCKED.findall(after) != LOCKED.findall(before):
            raise RefusalError("Rules go last, where the text is locked.")
        if not split_rules(after)[1]:
            raise RefusalError("Rules go last, where a code fence is still open.")
        self.fit(after)

    def _faults(self, before: str, after: str, runs: Sequence[Run]) -> Iterator[str]:
        if after.split() == before.split():
            yield "change nothing"
        if (excess := len(split_rules(after)[0]) - self.longest) > 0:
            yield f"pass the limit on growth by {excess:,} characters (--max-growth)"
        if self.suffix != SEVERAL:
            yield from self._of_one_part(before, after, self.suffix)
        elif [name for name, _ in sections(after)] != [name for name, _ in sections(before)]:
            yield "change a line that starts a part"
        else:
            for old, new in zip(sections(before), sections(after), strict=True):
                yield from self._of_one_part(old.text, new.text, form_of(old.text))
        was, now = as_loaded(before, self.suffix), as_loaded(after, self.suffix)
        yield from _lost_answers(was, now, [*self.cases, *(run.case for run in runs)])
        yield from memorised(before, after, runs)

    @staticmethod
    def _of_one_part(before: str, after: str, suffix: str) -> Iterator[str]:
        if not split_rules(after)[0].strip():
            yield "leave no instructions"
        if LOCKED.findall(after) != LOCKED.findall(before):
            yield "change locked text"
        if split_rules(after)[1] != split_rules(before)[1]:
            yield "add or disable a `## Rules` section of code"
        if suffix == ".txt" and SEPARATOR.search(after):
            yield "add a `---` line, which splits a .txt file into two prompts"
        # An escape in JSON or YAML can hide a brace, so the rest looks at what promptfoo loads.
        was, now = as_loaded(before, suffix), as_loaded(after, suffix)
        if (structure := parsed(before, suffix)) is not None:
            if type(parsed(after, suffix)) is not type(structure):
                yield f"break the file's {suffix[1:].upper()}. Edit inside its strings"
            if _REFERENCE.findall(now) != _REFERENCE.findall(was):
                yield "add a reference to a file"
        yield from _template_faults(was, now)


def _template_faults(before: str, after: str) -> Iterator[str]:
    """In most promptfoo projects a prompt is a template, where an expression can run code."""
    had, has = Counter(_TEMPLATE.findall(before)), Counter(_TEMPLATE.findall(after))
    for expression in had - has:
        if expression not in has or expression.startswith("{%"):
            yield f"drop the placeholder {clip(expression, 80)}"
    for expression in has - had:
        if expression not in had or expression.startswith("{%"):
            yield f"add the template expression {clip(expression, 80)}"


def _lost_answers(before: str, after: str, cases: Sequence[Case]) -> Iterator[str]:
    """An answer that the prompt no longer offers breaks its cases, which a sample may not hold."""
    answers = {found.text for case in cases if (found := expected(case)) and found.whole}
    for answer in sorted(answers):
        named = re.compile(rf"(?<!\w){re.escape(answer)}(?!\w)")
        if named.search(before) and not named.search(after):
            yield f"remove {clip(answer, 80)!r}, which some cases expect as their answer"
