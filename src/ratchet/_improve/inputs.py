"""A case's input as a prompt or a question quotes it."""

import json
import re
from collections.abc import Mapping, Sequence

from ratchet._agent.steps import UserStep
from ratchet._results.records import Case, Run
from ratchet._revise.expected import answer_fields, as_written


class Inputs:
    """Leaves out the vars that all cases share, that hold the answer, or that the prompt omits."""

    def __init__(self, cases: Sequence[Case], prompt: str) -> None:
        values: dict[str, set[str]] = {}
        for case in cases:
            for name, value in case.input.items() if isinstance(case.input, Mapping) else ():
                values.setdefault(name, set()).add(as_written(value))
        varying = {name for name, seen in values.items() if len(seen) > 1}
        tags = " ".join(re.findall(r"\{[{%].*?[%}]\}", prompt, re.DOTALL))
        named = varying & set(re.findall(r"\w+", tags))
        self._fields = named or varying.difference(*map(answer_fields, cases))

    def of_case(self, case: Case) -> str:
        """On one line, as JSON. Empty where there is nothing to show."""
        given = case.input
        if isinstance(given, Mapping):
            given = {name: value for name, value in given.items() if name in self._fields}
            given = next(iter(given.values())) if len(given) == len(self._fields) == 1 else given
        return "" if given in ({}, "", None) else json.dumps(given, ensure_ascii=False)

    def of_run(self, run: Run) -> str:
        """Where steps are recorded, what the model was told. The case may hold far more."""
        for step in run.transcript.steps if run.transcript else ():
            if isinstance(step, UserStep):
                return json.dumps(step.text, ensure_ascii=False)
        return self.of_case(run.case)
