"""Runs code in a worker process that has no files and no network, and little time and memory."""

import atexit
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from pydantic_monty import Monty, MontyError, MontySession, ResourceLimits

from ratchet._rules.source import Rule, RuleError, read_section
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


def first_ruling(section: str, *arguments: Any) -> Ruling | None:
    """The first answer of the rules that take these arguments: a situation, or a call and steps."""
    rules = [rule for rule in _read_section(section) if rule.is_guard == (len(arguments) == 2)]
    for rule, answer in zip(rules, evaluate(rules, "rule(*given)", arguments), strict=True):
        if isinstance(answer, RuleError):
            raise answer
        if answer is not None:
            return Ruling(rule, answer)
    return None


def answers(rule: Rule, situations: Sequence[Any]) -> list[Any]:
    """What the rule returns for each situation."""
    [found] = evaluate([rule], "[rule(each) for each in given]", situations)
    if isinstance(found, RuleError):
        raise found
    return list(found)


def evaluate(rules: Sequence[Rule], expression: str, given: Any) -> Iterator[Any]:
    """For each rule, the value of an expression in `rule` and `given`, or else a RuleError.

    Values cross as JSON. Each rule starts afresh, so none can change what the next one sees.
    """
    inputs = {"_given": json.dumps(given, default=str)} if rules else {}
    code = f"import json\nrule, given = _rule, json.loads(_given)\njson.dumps({expression})"
    for rule in rules:
        try:
            with session(_LIMITS) as box:
                box.feed_run(f"{rule.source}\n_rule = {rule.name}")
                found = box.feed_run(code, inputs=inputs)
            yield json.loads(found)
        except MontyError as error:
            yield RuleError(f"The rule {rule.name} {cause(error, SECONDS, MEGABYTES)}.")
        except (ValueError, RecursionError):
            yield RuleError(f"The rule {rule.name} returned too large a value.")


@contextmanager
def session(limits: ResourceLimits) -> Iterator[MontySession]:
    with _pool().checkout(limits=limits) as box:
        yield box


def cause(error: MontyError, seconds: int, megabytes: int) -> str:
    """The same words each time for a limit, so that a resumed run repeats its requests."""
    if isinstance(error.exception(), TimeoutError) or getattr(error, "timed_out", False):
        return f"ran for more than {seconds} s"
    if isinstance(error.exception(), MemoryError):
        return f"needed more than {megabytes} MB"
    return f"failed: {clip(' '.join(str(error).split()), 200)}"


@cache
def _pool() -> Monty:
    pool = Monty(max_processes=1).__enter__()
    atexit.register(pool.__exit__, None, None, None)
    return pool
