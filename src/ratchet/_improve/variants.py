"""Gives the runner a column for a revised text."""

from ratchet._errors import InputError
from ratchet._ref.demands import Demands
from ratchet._results.records import Column
from ratchet._revise.parent import Parent
from ratchet._revise.source import Source
from ratchet._runner.runner import Runner


def variant(runner: Runner, column: Column, source: Source, text: str, mark: str) -> Column:
    """Other text for the prompt is simply sent. Any other part is tried in a patched copy."""
    changed = source.changed(text)
    if source.prompt and list(changed) == [source.prompt]:
        part, new = source.prompt, changed[source.prompt]
        sent = new if part.name else Parent.read(source.project, part.path).loaded(new)
        return runner.with_prompt(column, mark, sent)
    files = {path.resolve(): content for path, content in source.files(text).items()}
    other = runner.in_copy(column, mark, tuple(files.items()))
    weakened = Demands.of(runner.suite).weakened_in(runner.suite_of(other))
    if weakened or set(runner.cases(other)) != set(runner.cases(column)):
        raise InputError("A revision may not change the cases or their checks, and this part does.")
    return other
