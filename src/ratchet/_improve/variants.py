"""Gives the runner a column for a revised text."""

from ratchet._errors import InputError
from ratchet._ref.demands import Demands
from ratchet._results.records import Column
from ratchet._revise.parent import Parent
from ratchet._revise.revisable import Revisable
from ratchet._runner.runner import Runner
from ratchet._runner.trees import Version


def variant(runner: Runner, column: Column, revisable: Revisable, text: str, mark: str) -> Column:
    """Other text for the prompt is simply sent. Any other part is tried in a patched copy."""
    changed = revisable.changed(text)
    if revisable.prompt and list(changed) == [revisable.prompt]:
        part, new = revisable.prompt, changed[revisable.prompt]
        sent = new if part.name else Parent.read(revisable.project, part.path).loaded(new)
        return runner.with_prompt(column, mark, sent)
    files = {path.resolve(): content for path, content in revisable.files(text).items()}
    other = runner.in_copy(column, mark, Version(parts=tuple(files.items()), is_reworded=True))
    weakened = Demands.of(runner.suite).weakened_in(runner.suite_of(other))
    if weakened or set(runner.cases(other)) != set(runner.cases(column)):
        raise InputError("A revision may not change the cases or their checks, and this part does.")
    return other
