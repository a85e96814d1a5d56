"""A checkup, for the terminal."""

from ratchet._check.report import Checkup, Estimate
from ratchet._terminal import dollars, listing, plural, table

_ARRIVALS = {True: "reaches the model", False: "did not reach the model", None: "not tried"}
_HEADINGS = ("Version", "Eval runs", "Cost", "Gate runs", "Cost")


def render(checkup: Checkup) -> str:
    problems, warnings = checkup.problems, len(checkup.findings) - checkup.problems
    cases = f" in {plural(checkup.cases, 'case')}" if checkup.cases else ""
    lines = [f"{plural(problems, 'problem')} and {plural(warnings, 'warning')}{cases}."]
    for finding in checkup.findings:
        lines += ["", f"{finding.level.capitalize()}: {finding.message}"]
        lines += [f"  Cases: {listing(finding.cases, 10)}"] if finding.cases else []
        lines.append(f"  {finding.fix}")
    if checkup.parts:
        several = len({each.provider for each in checkup.parts}) > 1
        lines += ["", "Text that may be revised:"]
        lines += [
            f"  {p.part}{f' on {p.provider}' * several}: {_ARRIVALS[p.arrives]}"
            for p in checkup.parts
        ]
    if checkup.estimates:
        cost = "" if checkup.eval_cost is None else f", for about {dollars(checkup.eval_cost)}"
        lines += ["", table(_HEADINGS, [_row(estimate) for estimate in checkup.estimates])]
        lines.append(f"An eval of every version makes {plural(checkup.eval_runs, 'run')}{cost}.")
        lines.append("A gate makes more than the fewest runs only until its verdict is clear.")
        lines += dict.fromkeys(estimate.basis for estimate in checkup.estimates)
    return "\n".join([*lines, *checkup.notes])


def _row(estimate: Estimate) -> list[str]:
    runs = " to ".join(f"{count:,}" for count in estimate.gate_runs)
    cost = " to ".join(map(dollars, estimate.gate_cost or [None]))
    return [estimate.version, f"{estimate.cases:,}", dollars(estimate.eval_cost), runs, cost]
