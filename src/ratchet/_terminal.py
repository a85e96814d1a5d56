"""Plain text for the terminal. Labels and replies come from outside, so none of it is markup."""

import math
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ratchet._secrets import redact

if TYPE_CHECKING:
    from ratchet._statistics.intervals import Interval

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDEST_CELL = 72


def inert(text: str) -> str:
    """Spell out the characters that would steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(news: str) -> None:
    """On standard error, which is for progress and faults."""
    print(inert(redact(news)), file=sys.stderr, flush=True)


def shown(value: float | None, pattern: str = "{:,}") -> str:
    return "unknown" if value is None else pattern.format(value)


def dollars(cost: float | None) -> str:
    """Never fewer than two significant digits, so that no price reads as nothing."""
    if not cost or abs(cost) >= 1:
        return shown(cost, "${:,.2f}")
    text = f"${cost:.{min(max(4, 1 - math.floor(math.log10(abs(cost)))), 12)}f}"
    return text.rstrip("0") if abs(cost) < 1e-4 and text.strip("$-0.") else text


def signed_dollars(cost: float) -> str:
    return f"{'-' if cost < 0 else '+'}{dollars(abs(cost))}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def points(change: "Interval") -> str:
    """A change in a rate."""
    return (
        f"{change.estimate * 100:+.1f} points ({change.low * 100:+.1f} to {change.high * 100:+.1f})"
    )


def listing(names: Sequence[str], most: int = 5) -> str:
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - most:,} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest


def clip(text: str, most: int) -> str:
    """Secrets go first, or the cut could leave half of one."""
    text = redact(text) if len(text) > most else text
    return text if len(text) <= most else f"{text[: most - 3]}..."


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Names on the left and figures on the right. No figure is ever cut to fit."""
    lines = [[clip(name, _WIDEST_CELL), *figures] for name, *figures in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
        for name, *figures in lines
    )
