"""Proposes worked examples: inputs of training cases, each with a right reply. Needs no model."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from ratchet._improve.inputs import Inputs
from ratchet._improve.proposers import Observations
from ratchet._results.records import HIDDEN, Case, Run, wording
from ratchet._revise import placing
from ratchet._revise.causes import group, in_turn
from ratchet._revise.expected import as_written, expected
from ratchet._revise.limits import Limits
from ratchet._revise.proposal import Edit, RefusalError
from ratchet._revise.reviser import Draft
from ratchet._secrets import holds_secret
from ratchet._terminal import inert, plural

LONGEST = 1_000
"""Characters in one example."""
UNCOPIED = 12
"""Failures that a revision leaves out, to be judged on. The first leaves out at most half."""
ROOM = 0.8
"""The share of the allowed growth that one revision may take."""
PASSES = 5
"""Passing runs in one revision, where no failed case has a known right reply. A later revision
with fewer examples than this could not show a gain."""


class Examples:
    name = "examples"

    def __init__(self, inputs: Inputs, limits: Limits, holdout: Sequence[Case]) -> None:
        self._inputs = inputs
        self._limits = limits
        self._held_out = set(map(wording, holdout))
        self._offered: set[tuple[str, Case]] = set()
        """Each with the text that it was added to."""

    def failures(self, runs: Sequence[Run]) -> int:
        """Only those with a known answer make examples."""
        return 90 if any(expected(run.case) for run in runs) else 0

    def propose(self, seen: Observations) -> Iterator[Draft]:
        failures = in_turn(cause.runs for cause in group(seen.runs))
        passes = {r.case: r for r in (*seen.other_runs, *seen.runs) if r.status == "passed"}
        bare = _replies_are_bare(list(passes.values()))
        mending = [(run, _right_reply(run.case, passes, bare)) for run in failures]
        first = placing.EXAMPLES not in seen.text
        most = max(len(failures) - UNCOPIED, len(failures) // 2 if first else 0)
        draft = self._draft(seen.text, mending, most) if first or most >= PASSES else None
        if first and not draft:
            shown = [(run, _as_done(run)) for run in _varied(list(passes.values()))]
            draft = self._draft(seen.text, shown, min(PASSES, len(passes) // 2))
        if draft:
            yield draft

    def _draft(self, text: str, examples: Sequence[tuple[Run, str]], most: int) -> Draft | None:
        after, suffix = text, self._limits.suffix
        longest = len(text) + (self._limits.longest - len(text)) * ROOM
        edits: list[Edit] = []
        for run, reply in examples:
            if (
                len(edits) < most
                and (text, run.case) not in self._offered
                and (line := self._line(run, reply, after))
            ):
                with suppress(RefusalError):
                    add = partial(placing.add, heading=placing.EXAMPLES, lines=line)
                    longer = placing.with_prose(after, suffix, add)
                    self._limits.check(after, longer, runs=())
                    if len(longer) <= longest:
                        after = longer
                        edits.append(Edit("", line, "A worked example.", [run.case.id]))
                        self._offered.add((text, run.case))
        if not edits:
            return None
        why = f"Copies {plural(len(edits), 'training case')} into the prompt, with right replies."
        return Draft(text, after, "revised", why, edits, proposer=self.name)

    def _line(self, run: Run, reply: str, text: str) -> str | None:
        """An arrow and no words between the two, as a small model starts its reply with those."""
        given = self._inputs.of_run(run)
        if not given or not reply or len(given + reply) > LONGEST:
            return None
        first, *rest = filter(str.strip, reply.splitlines())
        line = f"{given} -> " + "\n".join([first, *(textwrap.indent(each, "  ") for each in rest)])
        unsafe = holds_secret(line) or HIDDEN in line or inert(line) != line
        known = is_copied(given, placing.prose(text, self._limits.suffix))
        return None if unsafe or known or wording(run.case) in self._held_out else line


def is_copied(given: str, instructions: str) -> bool:
    """Whether the instructions hold the answer to this input, so that a pass proves nothing."""
    return bool(given) and f"\n{given} -> " in instructions


def _right_reply(case: Case, passes: dict[Case, Run], bare: bool) -> str:
    """What must only be included is no model for a reply, unless passing replies are just that."""
    wanted = expected(case)
    if wanted and (wanted.whole or bare):
        return wanted.text.strip()
    return _as_done(passes[case]) if case in passes else ""


def _replies_are_bare(passes: Sequence[Run]) -> bool:
    pairs = [(run, wanted) for run in passes if (wanted := expected(run.case))]
    same = sum(_as_done(run).casefold() == wanted.text.casefold() for run, wanted in pairs)
    return same > len(pairs) / 2


def _as_done(run: Run) -> str:
    """The tool calls that worked, and the reply."""
    if not run.transcript:
        return as_written(run.reply).strip()
    steps = run.transcript.tool_steps
    calls = [f"{step.name}({as_written(step.arguments)})" for step in steps if not step.error]
    said = [step.text.strip() for step in run.transcript.model_steps if step.text.strip()]
    return ", then ".join([*calls, *said[-1:]])


def _varied(passes: Sequence[Run]) -> list[Run]:
    """The shortest of each kind first, by what was expected or else by the tools called."""
    kinds: dict[object, list[Run]] = {}
    for run in sorted(passes, key=lambda run: len(_as_done(run))):
        tools = tuple(step.name for step in run.transcript.tool_steps) if run.transcript else ()
        kinds.setdefault(expected(run.case) or tools, []).append(run)
    return in_turn(kinds.values())
