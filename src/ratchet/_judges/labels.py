"""Replies that a person has labelled, each matched to the model-graded checks that it speaks of."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ratchet._cases.checks import as_text
from ratchet._cases.names import plain, truth
from ratchet._cases.rows import first_of, read_rows
from ratchet._errors import InputError
from ratchet._results.records import Case, is_judged
from ratchet._terminal import clip, listing

_IDS = ("case", "case_id", "id")
_REPLIES = ("reply", "output", "response", "answer")
_LABELS = ("label", "pass", "passed", "verdict", "correct", "good")


@dataclass(frozen=True, slots=True)
class Label:
    case: Case
    place: int
    """Of the check, among the case's assertions."""
    reply: Any
    passes: bool

    @property
    def check(self) -> str:
        return check_name(self.case.assertions[self.place])


def check_name(assertion: Mapping[str, Any]) -> str:
    return str(assertion.get("metric") or assertion["type"])


def read_labels(path: Path, cases: Sequence[Case]) -> list[Label]:
    finder, labels = _CaseFinder(cases), list[Label]()
    for place, row in read_rows(path):
        try:
            labels += _labels(row if isinstance(row, dict) else {}, finder)
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None
    if not labels:
        raise InputError(f"{path} has no labels.")
    return labels


class _CaseFinder:
    """By its id, or else by the inputs that the row has columns for."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._by_id = {case.id: case for case in cases}
        self._by_input: dict[tuple[str, str], set[Case]] = {}
        for case in cases:
            for name, value in case.input.items() if isinstance(case.input, Mapping) else ():
                self._by_input.setdefault((plain(name), as_text(value).strip()), set()).add(case)
        self._inputs = {name for name, _ in self._by_input} - {*_REPLIES, *_LABELS}

    def find(self, row: Mapping[str, Any]) -> Case:
        if case := self._by_id.get(str(first_of(row, _IDS)).strip()):
            return case
        given = ((name, as_text(row[name]).strip()) for name in self._inputs & row.keys())
        fitting = [self._by_input.get(each, set()) for each in given]
        if len(found := set.intersection(*fitting) if fitting else set()) != 1:
            raise ValueError("it fits no one case. Give the case's `id`, or its inputs.")
        return found.pop()


def _labels(row: Mapping[str, Any], finder: _CaseFinder) -> Iterator[Label]:
    said = first_of(row, _LABELS)
    if (passes := {"1": True, "0": False}.get(str(said), truth(said))) is None:
        raise ValueError("it needs a `label`: pass or fail.")
    case, named = finder.find(row), row.get("check")
    judged = {n: check_name(each) for n, each in enumerate(case.assertions) if is_judged(each)}
    places = [place for place, name in judged.items() if named in (None, name)]
    if not places:
        which = f" named {clip(str(named), 40)}" if named else ""
        raise ValueError(f"{case.name} has no model-graded check{which}.")
    if places[1:] and not passes:
        raise ValueError(
            f"say under `check` which of these it fails: {listing(list(judged.values()))}. "
            "Give each check of the case a `metric` of its own."
        )
    if (reply := first_of(row, _REPLIES)) is None:
        raise ValueError("it needs a `reply`.")
    return (Label(case, place, reply, passes) for place in places)
