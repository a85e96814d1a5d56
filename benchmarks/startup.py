"""`ratchet --help` against importing the CLI library alone, in CPU time."""

import sys
from statistics import median

from measure import ROOT, measure

REPEATS = 21


def main() -> None:
    pairs = [
        (
            measure(["ratchet", "--help"], ROOT, {}),
            measure([sys.executable, "-c", "import typer"], ROOT, {}),
        )
        for _ in range(REPEATS)
    ]
    ours, floor = (median(pair[side].cpu for pair in pairs) for side in (0, 1))
    print(f"ratchet --help: {ours * 1000:.0f} ms. import typer: {floor * 1000:.0f} ms.")
    print(f"Ratio: {ours / floor:.2f}")


if __name__ == "__main__":
    main()
