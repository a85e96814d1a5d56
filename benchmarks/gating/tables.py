"""Markdown tables, printed a row at a time."""

from collections.abc import Sequence
from statistics import fmean


def share(flags: Sequence[bool]) -> str:
    return f"{fmean(flags):.1%}"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
