"""Turns the version files that promptfoo found into ordered columns with short labels."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from ratchet._errors import InputError
from ratchet._models.connect import agent_model_name, connect
from ratchet._models.interface import STANDIN
from ratchet._models.standin import STANDIN_LABEL
from ratchet._versions import age

_LABEL = re.compile(r"(?P<agent>[^:/]+)(?:: (?P<path>.+)|/(?P<name>.+))")


def plan(labels: Sequence[str]) -> dict[str, Any]:
    """Label and order the prompts, and make sure of the model before any run starts.

    promptfoo labels each file of a labelled glob `agent: path`, and lists them in no useful order.
    An eval that resumes has its labels already.
    """
    model = agent_model_name()
    shown = STANDIN_LABEL if model == STANDIN else connect(model).name
    agents: dict[str, list[tuple[str, int]]] = {}
    for index, label in enumerate(labels):
        if not (found := _LABEL.fullmatch(label)):
            raise InputError(f"The prompt {label!r} matches no version file. Check its glob.")
        name = found["name"] or PurePath(found["path"]).stem
        agents.setdefault(found["agent"], []).append((name, index))
    columns = [
        {"index": index, "agent": agent, "label": f"{agent}/{name}"}
        for agent, versions in agents.items()
        for name, index in sorted(versions, key=lambda version: age(version[0]))
    ]
    return {"model": shown, "columns": columns}
