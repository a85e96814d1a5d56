"""Runs rules in a worker process that has no files and no network, and little time and memory."""

import atexit
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from pydantic_monty import Monty, MontyError, ResourceLimits

from ratchet._learn.rules import Rule, RuleError, read_section
from ratchet._terminal import clip

SECONDS = 2
"""For one call to the sandbox, which in a proof covers every situation."""
MEGABYTES = 64

_LIMITS = ResourceLimits(max_feed_duration_secs=SECONDS, max_memory=MEGABYTES * 2**20)
_read_section = lru_cache(maxsize=64)(read_section)


@dataclass(frozen=True, slots=True)
class Ruling:
    rule: Rule
    answer: Any


def first_ruling(section: str, situation: Any) -> Ruling | None:
    """The answer of the first rule that has one."""
    for rule in _read_section(section):
        if (answer := answers(rule, [situation])[0]) is not None:
            return Ruling(rule, answer)
    return None


def answers(rule: Rule, situations: Sequence[Any]) -> list[Any]:
    """What the rule returns for each situation, as JSON would hold it. Each call starts afresh."""
    try:
        with _pool().checkout(limits=_LIMITS) as session:
            session.feed_run(f"{rule.source}\n_rule = {rule.name}")
            found = session.feed_run(
                "import json\njson.dumps([_rule(each) for each in json.loads(_given)])",
                inputs={"_given": json.dumps(situations)},
            )
        return list(json.loads(found))
    except MontyError as error:
        raise RuleError(f"The rule {rule.name} {_cause(error)}.") from None
    except (ValueError, RecursionError):
        raise RuleError(f"The rule {rule.name} returned too large a value.") from None


def _cause(error: MontyError) -> str:
    """The same words each time for a limit, so that a resumed run repeats its requests."""
    if isinstance(error.exception(), TimeoutError) or getattr(error, "timed_out", False):
        return f"ran for more than {SECONDS} s"
    if isinstance(error.exception(), MemoryError):
        return f"needed more than {MEGABYTES} MB"
    return f"failed: {clip(' '.join(str(error).split()), 200)}"


@cache
def _pool() -> Monty:
    pool = Monty(max_processes=1).__enter__()
    atexit.register(pool.__exit__, None, None, None)
    return pool
