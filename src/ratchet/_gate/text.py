"""A verdict, for the terminal and as Markdown for a pull request."""

import re
from collections.abc import Callable, Iterator

from ratchet._gate.hunks import Hunk
from ratchet._gate.verdict import FailingCase, Side, Verdict
from ratchet._models.interface import NOTICE
from ratchet._secrets import scrub
from ratchet._terminal import clip, dollars, inert, listing, plural, points

_MOST_CASES = 10
_MOST_CAUSES = 5
_BLAME = {
    "alone": "To blame for {case}: {places}",
    "together": "To blame for {case}, but only together: {places}",
    "each": "To blame for {case}, each by itself: {places}",
    "unknown": "No line was found to blame for {case}, in {runs} runs.",
}


def render(verdict: Verdict) -> str:
    lines = [f"{verdict.verdict.upper()}: {verdict.reason}"]
    lines += [f"  {line}" for line in summary(verdict, str)]
    for hunk in verdict.blame.hunks if verdict.blame else ():
        lines += [f"    {line}" for line in diff(hunk)]
    for case in verdict.cases[:_MOST_CASES]:
        lines += ["", f"{case.name} {record(case)}."]
        lines += [f"  {check}" for check in _checks(case)]
        lines.append(f"  Reproduce: {case.reproduce}")
    if details := list(explain(verdict, str)):
        lines += ["", *details]
    if verdict.settle:
        lines += ["", f"To settle it: {verdict.settle}"]
    return scrub("\n".join(lines))


def markdown(verdict: Verdict) -> str:
    """Whatever came from a user or a model is in a code span, where it can do nothing."""
    lines = [f"## Ratchet gate: {verdict.verdict}", "", _prose(verdict.reason)]
    if facts := [f"- {line}" for line in summary(verdict, _code)]:
        lines += ["", *facts]
    for hunk in verdict.blame.hunks if verdict.blame else ():
        lines += [f"  - {_code(line)}" for line in diff(hunk)]
    for case in verdict.cases[:_MOST_CASES]:
        lines += ["", f"### {_code(case.name)}", "", f"This case {record(case)}.", ""]
        lines += [f"- {_code(check)}" for check in _checks(case)]
        lines.append(f"- Reproduce: {_code(case.reproduce)}")
    if details := list(explain(verdict, _code)):
        lines += ["", "### Evidence", "", *(f"- {detail}" for detail in details)]
    if verdict.settle:
        lines += ["", f"To settle it: {_code(verdict.settle)}"]
    return scrub("\n".join([*lines, *["", NOTICE] * verdict.standin])) + "\n"


def summary(verdict: Verdict, quoted: Callable[[str], str]) -> Iterator[str]:
    """What belongs beside the reason."""
    if verdict.unrun:
        yield f"{verdict.unrun[0]:,} of {plural(verdict.unrun[1], 'case')} never ran."
    yield from map(quoted, verdict.weakened)
    if accepted := verdict.accepted:
        why = f"Its reason: {quoted(accepted.reason)}" if accepted.reason else "It gives no reason."
        yield f"The change has a new lock. {why}"
        yield from (f"Accepted: {quoted(change)}" for change in accepted.changes)
    if verdict.mended:
        yield f"Mended: {quoted(listing(verdict.mended, _MOST_CASES))}"
        yield f"Broken: {quoted(listing([case.name for case in verdict.cases], _MOST_CASES))}"
    if blame := verdict.blame:
        places = " and ".join(quoted(hunk.place) for hunk in blame.hunks)
        if blame.cause == "together" and len(blame.hunks) == 1:
            places += " and other lines"
        yield _BLAME[blame.cause].format(case=quoted(blame.case), places=places, runs=blame.runs)


def diff(hunk: Hunk) -> list[str]:
    sides = (("-", hunk.removed), ("+", hunk.added))
    return [f"{sign} {line}" for sign, text in sides for line in text.splitlines()[:_MOST_CAUSES]]


def record(case: FailingCase) -> str:
    base = f", and the base {case.base[0]} of {case.base[1]}" if case.base[1] else ""
    verb = "is " if case.finding == "broken" else ""
    return f"{verb}{case.finding}. It passed {case.candidate[0]} of {case.candidate[1]}{base}"


def _checks(case: FailingCase) -> list[str]:
    return [
        clip(" ".join(scrub(f"{c.name}: {c.reason}").split()), 300)
        for c in case.checks[:_MOST_CAUSES]
    ]


def explain(verdict: Verdict, quoted: Callable[[str], str]) -> Iterator[str]:
    if (unlisted := len(verdict.cases) - _MOST_CASES) > 0:
        yield f"--json lists {plural(unlisted, 'more case')}."
    for name, side in (("Base", verdict.base), ("Candidate", verdict.candidate)):
        if side and verdict.runs:
            yield from _side(name, side, quoted)
    if verdict.change:
        yield f"Pass rate, without retests: {points(verdict.change)}"
    if rises := [f"{name} {rise:+.1%}" for name, rise in verdict.rises.items() if rise]:
        yield f"Per run: {', '.join(rises)}"
    if verdict.could_miss:
        yield f"These runs could have missed a fall of up to {verdict.could_miss * 100:.1f} points."
    elif verdict.could_miss == 0:
        yield "These runs rule out an overall fall."
    yield from map(quoted, verdict.notes)
    if verdict.saved:
        cost = f" for {dollars(verdict.cost)}" if verdict.cost else ""
        yield f"{plural(verdict.runs, 'run')}{cost}, saved in {quoted(verdict.saved)}"


def _side(name: str, side: Side, quoted: Callable[[str], str]) -> Iterator[str]:
    totals = side.totals
    counts = f"{totals.passed:,} passed, {totals.failed:,} failed, {totals.invalid:,} invalid"
    cost = f", {dollars(totals.cost)}" if totals.cost else ""
    cost += f", and {dollars(totals.judge_cost)} for judges" if totals.judge_cost != 0 else ""
    yield f"{name} {quoted(side.label)}: {counts}{cost}"
    for cause, cases in list(side.invalid_cases.items())[:_MOST_CAUSES]:
        yield f"Invalid in {quoted(f'{side.label} ({listing(cases)}): {clip(cause, 300)}')}"


def _prose(text: str) -> str:
    """Our own plain sentences stay prose. One that may quote a name or an error does not."""
    return text if re.fullmatch(r"([A-Za-z0-9 ,%]|\.(?![A-Za-z]))*", text) else _code(text)


def _code(text: str) -> str:
    line = inert(" ".join(text.splitlines()))
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"
