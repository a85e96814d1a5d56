"""How a step tells GitHub's runner of its results."""

import os
from pathlib import Path


def append(variable: str, text: str) -> None:
    """To the file that the variable names."""
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)
