"""How far each judge can be trusted, for the terminal."""

from collections.abc import Iterator

from ratchet._judges.command import Judge, Judging, Rate
from ratchet._terminal import dollars, plural


def render(report: Judging) -> str:
    lines = [line for judge in report.judges for line in (*_lines(judge), "")]
    bill = f"{plural(report.calls, 'grade')}. Cost: {dollars(report.cost)}."
    return "\n".join([*lines, f"{bill} The ranges are 95% intervals."])


def _lines(judge: Judge) -> Iterator[str]:
    yield judge.check
    yield f"  Agrees with the labels: {_rate(judge.agreement)}"
    yield f"  Passes what should fail: {_rate(judge.false_passes)}"
    yield f"  Fails what should pass: {_rate(judge.false_failures)}"
    yield f"  Disagrees with itself: {_rate(judge.self_disagreement)}"
    if judge.ungraded:
        yield f"  Left out, as they could not be read: {plural(judge.ungraded, 'grade')}"
    for each in judge.worst:
        yield f"\n  {each.case} is labelled {each.label}. Wrong in {each.wrong} of {each.grades}."
        yield f"    Reply: {' '.join(each.reply.split())}"
        yield f"    Judge: {' '.join(each.reason.split())}"


def _rate(rate: Rate | None) -> str:
    if not rate:
        return "not measured, as there is no such reply"
    share = rate.share
    return f"{share.estimate:.0%} ({share.low:.0%} to {share.high:.0%}), of {rate.replies:,}"
