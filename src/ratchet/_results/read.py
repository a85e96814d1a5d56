"""Reads the files that `promptfoo eval -o FILE.json` writes."""

import gc
import json
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, count
from os.path import relpath
from pathlib import Path
from typing import Any

from ratchet._errors import InputError
from ratchet._files import MEGABYTE, read_text
from ratchet._results.identity import hints_of, read_case, set_aside, tell_apart
from ratchet._results.plan import Plan
from ratchet._results.records import Case, Column, Origin, Results, Row, Run
from ratchet._results.rows import read_run

LARGEST_FILE = 2_000 * MEGABYTE

_FIX = "Save results with: promptfoo eval -o results.json"
_NO_METADATA = (None, {"__promptfoo": {"remote": True}})
_LABEL_WITH_TEXT = re.compile(r"(.+?\.(?:md|txt|j2|json|ya?ml)): .*", re.DOTALL)


class NoRunsError(InputError):
    """The files are sound, and empty."""


def read_results(paths: Sequence[Path]) -> Results:
    """Merge the files. A run that is given twice counts once."""
    merged: dict[Column, dict[str, Run]] = {}
    plan = Plan()
    with _no_collection():
        for path in paths:
            try:
                saved = _parsed(path)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{path} is not JSON, or is cut short: {error}. {_FIX}") from None
            try:
                if saved["results"].get("version", 3) < 3:
                    raise InputError(f"{path} comes from a promptfoo that is too old. {_FIX}")
                if setting := _stripped(saved["results"]["results"]):
                    raise InputError(
                        f"{path} was saved with {setting}, which removes what is needed to judge "
                        "it. Save the results again without that setting."
                    )
                plan.add(saved)
                _merge(_runs(saved), merged, path)
            except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
                raise InputError(
                    f"{path} does not hold promptfoo results ({error!r:.200}). {_FIX}"
                ) from None
        runs = {column: _without_replays(found) for column, found in merged.items() if found}
        if not runs:
            raise NoRunsError(f"There are no runs in {', '.join(map(str, paths))}.")
        unrun = plan.unrun(run.case for run in chain(*runs.values()))
        return Results(runs, unrun, has_config=all(path.suffix != ".jsonl" for path in paths))


def read_column(prompt: Row, origin: Origin, earlier: Container[Column], mark: str = "") -> Column:
    # A file's default label is its path and then its text.
    file = _LABEL_WITH_TEXT.fullmatch(prompt["label"])
    label = file[1] if file else " ".join(prompt["label"].split())
    # One provider, listed twice with different settings and no labels, makes two columns.
    name = str(prompt["provider"])
    providers = chain([name], (f"{name} ({n})" for n in count(2)))
    columns = (Column(label + mark, provider, str(prompt["raw"]), origin) for provider in providers)
    return next(column for column in columns if column not in earlier)


def read_origin(config: Row) -> Origin:
    folder = str(config.get("basePath") or "")
    prompts: Any = config.get("prompts") or ()
    entries = [prompts] if isinstance(prompts, str) else prompts
    names = (e if isinstance(e, str) else e.get("raw") or e.get("id") or "" for e in entries)
    paths = (name.removeprefix("file://") for name in names if "\n" not in name)
    relative = (relpath(path, folder) if folder and path[:1] == "/" else path for path in paths)
    return Origin(folder, tuple(relative))


def _parsed(path: Path) -> Any:
    text = read_text(path, LARGEST_FILE)
    if path.suffix != ".jsonl":
        return json.loads(text)
    rows = [json.loads(line) for line in text.split("\n") if line.strip()]
    try:  # It has no table of columns, and a row's prompt has its vars filled in.
        firsts = {row["promptIdx"]: (row["prompt"]["label"], row["provider"]) for row in rows}
        places = {index: place for place, index in enumerate(sorted(firsts))}
        named = (firsts[index] for index in places)
        prompts = [{"label": n, "raw": n, "provider": p.get("label") or p["id"]} for n, p in named]
        rows = [row | {"promptIdx": places[row["promptIdx"]]} for row in rows]
    except (AttributeError, LookupError, TypeError):
        raise InputError(f"{path} does not hold promptfoo results. {_FIX}") from None
    return {"results": {"prompts": prompts, "results": rows}}


def _stripped(rows: Sequence[Row]) -> str | None:
    """promptfoo gives every test its vars and metadata, if only empty, and every pass a grade."""
    for row in rows:
        test = row["testCase"]
        if row.get("metadata") == {} and test.get("metadata") in _NO_METADATA:
            return "PROMPTFOO_STRIP_METADATA"  # It holds ids, `critical`, splits and HTTP statuses.
        if row.get("vars") == {} and "vars" not in test and "id" not in test.get("metadata", ()):
            return "PROMPTFOO_STRIP_TEST_VARS"
        if row.get("success") is True and row.get("gradingResult", {}) is None:
            return "PROMPTFOO_STRIP_GRADING_RESULT"
    return None


def _merge(
    runs: dict[Column, dict[str, Run]], merged: dict[Column, dict[str, Run]], path: Path
) -> None:
    """The same runs with other grades, as after `regrade`, are a column of their own."""
    for column, found in runs.items():
        known = merged.get(column, {})
        if any(known.get(name, run).status != run.status for name, run in found.items()):
            column = replace(column, prompt=f"{column.prompt} ({path.name})")
            found = {name: replace(run, column=column) for name, run in found.items()}
        merged.setdefault(column, {}).update(found)


def _runs(saved: Row) -> dict[Column, dict[str, Run]]:
    origin = read_origin(saved.get("config") or {})
    columns: list[Column] = []
    for prompt in saved["results"]["prompts"]:
        columns.append(read_column(prompt, origin, columns))
    found = [dict[str, Run]() for _ in columns]
    tests: dict[int | None, tuple[Row, Case]] = {}
    rows = saved["results"]["results"]
    set_aside((row["testCase"] for row in rows), saved.get("config") or {})
    places = ((row["testCase"], row.get("repeatGroupId", row.get("testIdx"))) for row in rows)
    tell_apart(places, origin.folder)
    hints = hints_of({row.get("testIdx"): row["testCase"] for row in rows if "testIdx" in row})
    rows.reverse()
    while rows:  # Each row is freed as it is read.
        row = rows.pop()
        known = tests.get(row.get("testIdx"))
        if known is None or known[0] != row["testCase"]:
            hint = hints.get(row.get("testIdx"), "")
            known = row["testCase"], read_case(row["testCase"], origin.folder, hint)
            tests[row.get("testIdx")] = known
        run = read_run(row, columns[row["promptIdx"]], known[1])
        found[row["promptIdx"]][run.id] = run
    return dict(zip(columns, found, strict=True))


def _without_replays(found: dict[str, Run]) -> list[Run]:
    """An answer from promptfoo's cache is the run that first gave it, not a new one."""
    runs = list(found.values())
    if not any(run.cached for run in runs):
        return runs
    answers: dict[tuple[str, int, str], list[Run]] = {}
    for run in runs:
        answers.setdefault((run.case.id, run.repeat, repr(run.output)), []).append(run)
    kept = ([run for run in same if not run.cached] or same[:1] for same in answers.values())
    return list(chain.from_iterable(kept))


@contextmanager
def _no_collection() -> Iterator[None]:
    """Parsed JSON has no cycles, and looking for them doubles the time to read a large file."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # Nor should later collections walk all that was read.
        gc.enable()
