"""Games of Connect Four, as promptfoo tests."""

from collections.abc import Iterator
from pathlib import Path

from case_files import Test, games


def load() -> Iterator[Test]:
    return games(Path(__file__).with_name("connect4"))
