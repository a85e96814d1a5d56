"""The agents in a project's `agents/` folder: their versions, and their courses."""

import importlib
import sys
from pathlib import Path

from ratchet._errors import InputError
from ratchet._learn.course import Course
from ratchet._terminal import listing
from ratchet._versions import age

AGENTS = Path("agents")


def has_course(agent: str) -> bool:
    """Any other agent learns through the project's config."""
    found = (*AGENTS.glob("*/instructions"), *AGENTS.glob("*/learning.py"))
    if agent not in (known := sorted({path.parent.name for path in found})):
        fix = f"Use one of: {listing(known)}." if known else "Run this in the project's folder."
        raise InputError(f"There is no agent in {AGENTS / agent}. {fix}")
    return (AGENTS / agent / "learning.py").is_file()


def course(agent: str) -> Course:
    sys.path.insert(0, str(AGENTS.resolve()))
    try:
        found = importlib.import_module(f"{agent}.learning").course
    except Exception as error:
        raise InputError(f"Cannot load `course` from {agent}/learning.py: {error!r}") from None
    if not isinstance(found, Course):
        raise InputError(f"`course` in {agent}/learning.py must be a ratchet.learning.Course.")
    return found


def version(agent: str, label: str | None) -> Path:
    """The named one, or else the first: a study starts from the instructions alone."""
    folder = AGENTS / agent / "instructions"
    versions = {path.stem: path for path in folder.glob("*.md")}
    if not (names := sorted(versions, key=age)):
        raise InputError(f"{folder} holds no version. Write the instructions to baseline.md there.")
    if (name := (label or names[0]).removeprefix(f"{agent}/")) not in versions:
        raise InputError(f"{agent} has no version {label!r}. Use one of: {listing(names)}.")
    return versions[name]
