"""Finds the step at which a failed run went wrong, as far as its checks say."""

import json
import re
from zlib import crc32

from ratchet._agent.steps import ModelStep, Step, ToolStep
from ratchet._results.records import Run

_ID = re.compile(r"\b(?=[\w-]*\d)[^\W\d][\w-]{2,}")


def wrong_step(run: Run) -> tuple[int, str] | None:
    """Its place, and the grounds for marking it."""
    steps = list(enumerate(run.transcript.steps if run.transcript else ()))
    reasons = " ".join(check.reason for check in run.checks if not check.passed)
    ids, words = set(_ID.findall(reasons)), set(re.findall(r"[\w-]+", reasons))
    calls = [(at, s) for at, s in steps if isinstance(s, ToolStep) and s.role != "read"]
    on_record = [(at, s) for at, s in calls if ids & set(_ID.findall(json.dumps(s.arguments)))]
    named = [(at, s) for at, s in on_record or calls if s.name in words]
    for at, _ in named or [(at, s) for at, s in on_record if s.role not in ("approval", "scratch")]:
        return at, "A failed check is about this call"
    replies = [at for at, step in steps if isinstance(step, ModelStep)]
    return (replies[-1], "The run failed with this reply") if replies and reasons else None


def action(step: Step) -> int:
    """The same for two steps that do the same thing. A model never words a reply alike twice."""
    if isinstance(step, ToolStep):
        return crc32(json.dumps([step.name, step.arguments], sort_keys=True).encode())
    return 0 if isinstance(step, ModelStep) else 1
