"""Shows that each part reaches the model: marks it, runs a case, and looks for the mark."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial

from ratchet._check.report import Arrival, Diagnostic
from ratchet._check.sink import Sink, open_sink
from ratchet._errors import InputError, RatchetError
from ratchet._improve.variants import variant
from ratchet._models.idle import IDLE
from ratchet._parts.part import Part
from ratchet._results.records import Column
from ratchet._revise import placing
from ratchet._revise.finding import find_parts
from ratchet._revise.proposal import RefusalError
from ratchet._revise.revisable import Revisable
from ratchet._revise.sections import Section, form_of, joined
from ratchet._runner.process import Workspace
from ratchet._runner.runner import Runner, RunSettings, open_runner
from ratchet._runner.suite import Suite, Target

_CAN_BE_LED_HERE = re.compile(
    r"file://|python:|exec:|openai:|anthropic:|(?!mcp|browser|sequence|https?|web)[^:]+$"
)
"""A script may give itself any id. promptfoo's own have a colon, but for a few."""
_MOST_RUNS = 8
"""For one column, where hand-offs lead to further agents."""


def parts_of(suite: Suite) -> tuple[dict[Column, Revisable], list[Diagnostic]]:
    """What `improve` would revise for each column, and the faults in the parts that are listed."""
    found, faults = {}, []
    for column, target in suite.targets.items():
        try:
            found[column] = find_parts(column, suite.config, (), list(target.steps))
        except InputError as error:
            fix = "Correct metadata.ratchet.parts."
            faults += [Diagnostic("instructions", str(error), fix)] * bool(suite.settings.parts)
    return found, faults


def arrivals(
    suite: Suite, found: Mapping[Column, Revisable], left_out: Collection[Column]
) -> list[Arrival]:
    """The agent runs once for each column, on a model that is no model."""
    # `prepare` may need the network, and a server was not started with these variables.
    can_run = not (suite.chained or suite.settings.prepare or suite.settings.serve)
    tried = [c for c in found if can_run and c not in left_out and _can_try(suite.targets[c])]
    reached: dict[Column, dict[Part, bool]] = {}
    if tried:
        with suppress(InputError), open_sink() as sink:
            settings = RunSettings(
                workspace=Workspace(variables=sink.variables).with_model(IDLE), workers=1
            )
            with open_runner(suite.config, None, settings) as runner:
                for column in (column for column in tried if column in runner.columns):
                    with suppress(InputError, RefusalError):
                        reached[column] = _probe(runner, sink, column, found[column])
    every = (
        Arrival(part.label(), column.provider, reached.get(column, {}).get(part))
        for column, revisable in found.items()
        for part in revisable.parts
    )
    return list(dict.fromkeys(every))


def arrival_findings(found: Collection[Arrival]) -> Iterator[Diagnostic]:
    """Where other parts arrive, one that does not may lie on a path that this case did not take."""
    some_arrive = {each.provider for each in found if each.arrives}
    for each in (each for each in found if each.arrives is False):
        message = f"{each.part} did not reach the model of {each.provider}."
        if each.provider in some_arrive:
            fix = "If no case leads the agent there, add one or take it off the parts."
            yield Diagnostic("instructions", message, fix, level="warning")
        else:
            yield Diagnostic("instructions", message, "Pass it to the model.")


def _can_try(target: Target) -> bool:
    has_own_address = re.search(r'"api(BaseUrl|Host)"', json.dumps(target.provider))
    return bool(_CAN_BE_LED_HERE.match(target.provider["id"])) and not (
        target.is_server or has_own_address
    )


def _probe(runner: Runner, sink: Sink, column: Column, revisable: Revisable) -> dict[Part, bool]:
    """Of a missing mark it says nothing, if the agent called no model here or did not finish."""
    marks = {part: f"ratchetmark{number}x" for number, part in enumerate(revisable.parts)}
    texts = [Section(part.label(revisable.project), _marked(part, m)) for part, m in marks.items()]
    text = joined(texts) if texts[1:] else texts[0].text
    marked = variant(runner, column, revisable, text, " marked")
    tests = runner.suite.tests
    own = (c for c in runner.cases(column) if not {"provider", "providerOutput"} & {*tests[c]})
    if not (case := next(own, None)):
        return {}
    marked, said = runner.with_checks(marked, "", {case: []}), ""
    sink.requests.clear()
    for _ in range(min(_MOST_RUNS, len(marks))):
        output = None
        with suppress(RatchetError):
            said += str(output := runner.run([(marked, case)])[0].output)
        seen = {part: mark in " ".join([said, *sink.requests]) for part, mark in marks.items()}
        if all(seen.values()) or not sink.handoffs:
            break
    is_telling = bool(sink.requests) and output is not None
    return {part: arrives for part, arrives in seen.items() if arrives or is_telling}


def _marked(part: Part, mark: str) -> str:
    """A file may open with settings, and a docstring may end with sections that no model sees."""
    add = partial(re.sub, r"(?m)$" if part.name else r"(?=\n*\Z)", f" {mark}", count=1)
    return placing.with_prose(part.text, form_of(part.text), add)
