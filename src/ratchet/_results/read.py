"""Reads the files that `promptfoo eval -o FILE.json` writes."""

import json
import re
from collections.abc import Container, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from ratchet._errors import InputError
from ratchet._files import MEGABYTE, read_text
from ratchet._results.records import Column, Origin, Results, Run
from ratchet._results.rows import Row, read_run

LARGEST_FILE = 2_000 * MEGABYTE

_LABEL_WITH_TEXT = re.compile(r"(.+?\.(?:md|txt|j2|json|ya?ml)): .*", re.DOTALL)


def read_results(paths: Sequence[Path]) -> Results:
    """Merge the files. A run that is given twice counts once."""
    merged: dict[Column, dict[str, Run]] = {}
    for path in paths:
        try:
            saved = json.loads(read_text(path, LARGEST_FILE))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not JSON, or is cut short: {error}.") from None
        try:
            columns = _columns(saved)
            for column in columns:
                merged.setdefault(column, {})
            for row in saved["results"]["results"]:
                run = read_run(row, columns[row["promptIdx"]])
                merged[run.column][run.id] = run
        except (AttributeError, LookupError, TypeError) as error:
            raise InputError(
                f"{path} does not hold promptfoo results ({error!r}). "
                "Save them with: promptfoo eval -o results.json"
            ) from None
    if not any(merged.values()):
        raise InputError(f"There are no runs in {', '.join(map(str, paths))}.")
    return Results({column: list(runs.values()) for column, runs in merged.items() if runs})


def _columns(saved: Row) -> list[Column]:
    origin = read_origin(saved.get("config") or {})
    columns: list[Column] = []
    for prompt in saved["results"]["prompts"]:
        columns.append(read_column(prompt, origin, columns))
    return columns


def read_column(prompt: Row, origin: Origin, earlier: Container[Column]) -> Column:
    # A file's default label is its path and then its text.
    file = _LABEL_WITH_TEXT.fullmatch(prompt["label"])
    label = file[1] if file else " ".join(prompt["label"].split())
    # One provider, listed twice with different settings and no labels, makes two columns.
    providers = chain([prompt["provider"]], (f"{prompt['provider']} ({n})" for n in count(2)))
    columns = (Column(label, provider, prompt["raw"], origin) for provider in providers)
    return next(column for column in columns if column not in earlier)


def read_origin(config: Row) -> Origin:
    folder = config.get("basePath") or ""
    prompts: Any = config.get("prompts") or ()
    entries = [prompts] if isinstance(prompts, str) else prompts
    names = (e if isinstance(e, str) else e.get("raw") or e.get("id") or "" for e in entries)
    paths = (name.removeprefix("file://") for name in names if "\n" not in name)
    return Origin(folder, tuple(p.removeprefix(f"{folder}/") if folder else p for p in paths))
