"""Finds the text that may be revised: the parts that are named, or else those of the config."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePath

from ratchet._errors import InputError
from ratchet._files import MEGABYTE, read_text
from ratchet._parts.data import scalars
from ratchet._parts.part import CODE, DATA, LARGEST, SEPARATOR, Part, names
from ratchet._results.records import Case, Column
from ratchet._revise.parent import PLAIN_FILES, Parent, plain
from ratchet._revise.revisable import Revisable
from ratchet._runner.settings import ProjectSettings
from ratchet._runner.trees import is_in_git, root_of
from ratchet._terminal import listing

NO_PROMPT = "(in the agent's code)"
"""The prompt of a project whose agent is given none."""

_PROMPT_FILES = (*PLAIN_FILES, *DATA)
"""promptfoo runs any other prompt file as a program."""
_TAG = re.compile(r"\{[{%#].*?[#%}]\}", re.DOTALL)
_INSTRUCTIONS = re.compile(r"instruction|system|prompt|persona|polic|guid|rule", re.IGNORECASE)
_PROVIDER = r"(?:providers|targets)\.\d+"
_TOOLS = r"(.*\.)?config\.(tools|functions)"
_FEWEST_WORDS = 4


def find_parts(
    column: Column, config: Path, named: Sequence[str], cases: Sequence[Case]
) -> Revisable:
    """`named` are from the command line. `config` need not exist, if the prompt is a file."""
    project = config.parent
    if named:
        return _of_named(project, [Part.named(each, Path(), project) for each in named])
    if config.is_file() and (listed := ProjectSettings.read(config).parts):
        return _of_named(project, [Part.named(each, project, root_of(project)) for each in listed])
    finder = _Finder(column, config)
    prompt = finder.prompt()
    speaks = prompt is not None and _has_words(prompt.text)
    if prompt and speaks and not is_in_git(project):  # Any other part is tried in a copy.
        return Revisable(project, [prompt], prompt)
    others = [*finder.included(), *finder.variables(cases, speaks), *finder.tools()]
    others = list(dict.fromkeys(others))
    if prompt and column.text != NO_PROMPT and (speaks or not others):
        return Revisable(project, [prompt, *others], prompt)
    if others:
        return Revisable(project, others)
    raise InputError(finder.why_none())


def prompt_file(column: Column, project: Path) -> Parent | None:
    """The file that holds the column's text, and no other."""
    paths = replace(column.origin, folder=str(project)).paths()
    # Two files can hold one text, so the one that the label names is tried first.
    for path in sorted(paths, key=lambda path: path.stem != PurePath(column.prompt).stem):
        if path.suffix in _PROMPT_FILES and path.is_file() and path.stat().st_size <= MEGABYTE:
            parent = Parent.read(project, path)
            if plain(parent.loaded(parent.text)) == plain(column.text):
                return parent
    return None


def _of_named(project: Path, parts: Sequence[Part]) -> Revisable:
    return Revisable(project, list(dict.fromkeys(parts)))


class _Finder:
    def __init__(self, column: Column, config: Path) -> None:
        self._column, self._config = column, config
        self._files = replace(column.origin, folder=str(config.parent)).paths()

    def prompt(self) -> Part | None:
        """A file, one prompt of a file with `---` lines, or a string in the config."""
        if parent := prompt_file(self._column, self._config.parent):
            return Part(parent.path, "", parent.text)
        wanted = plain(self._column.text)
        for path in (path for path in self._files if path.suffix == ".txt" and path.is_file()):
            texts = filter(None, map(plain, SEPARATOR.split(read_text(path))))
            for number in (n for n, text in enumerate(texts, 1) if text == wanted):
                return Part.read(path, str(number))
        inline = (name for name in self._settings if re.fullmatch(r"prompts(\.\d+(\.raw)?)?", name))
        found = (name for name in inline if plain(self._settings[name]) == wanted)
        return next((Part.read(self._config, name) for name in found), None)

    def included(self) -> Iterator[Part]:
        """The files that the messages of a chat prompt load."""
        for path in self._files:
            if path.suffix in DATA and path.name in self._column.prompt:
                for value in _strings(path).values():
                    yield from _loaded(value, path.parent, self._config.parent)

    def variables(self, cases: Sequence[Case], by_name: bool) -> Iterator[Part]:
        """Shared vars that the prompt uses and no check does. A long one may be mere knowledge."""
        used = _words_in_tags(self._column.text) - _words_in_tags(
            json.dumps([case.assertions for case in cases], default=str)
        )
        for path, name, value in self._within("defaultTest"):
            variable = name.rpartition("vars.")[2]
            if re.fullmatch(r"(defaultTest\.)?vars\.\w+", name) and variable in used:
                loaded = list(_loaded(value, self._config.parent))
                text = loaded[0].text if loaded else value
                if _INSTRUCTIONS.search(variable) or (not by_name and _has_words(text)):
                    yield from loaded if value.startswith("file://") else [Part.read(path, name)]

    def tools(self) -> Iterator[Part]:
        """The descriptions of the provider's tools, and of their parameters."""
        for path, name, value in self._of_provider():
            if re.fullmatch(rf"{_TOOLS}\..*description", name):
                yield Part.read(path, name)
            elif re.fullmatch(rf"{_TOOLS}(\.\d+)?", name) and (file := self._data_file(value)):
                described = (each for each in _strings(file) if each.endswith(".description"))
                yield from (Part.read(file, each) for each in described)

    def why_none(self) -> str:
        code = [path for path in (*self._files, self._config) if path.suffix in CODE]
        code += [
            self._config.parent / f.rpartition(":")[0] for f in self._column.origin.prompt_files
        ]
        choices = [
            f"{path.name}:{name}"
            for path in code
            if path.suffix in CODE and path.is_file()
            for name in names(read_text(path), path)
        ]
        if choices or self._column.text == NO_PROMPT:
            such_as = f", such as {listing(choices, 3)}" if choices else ""
            return f"The prompt is in code. Name its text with --part FILE:NAME{such_as}."
        return (
            f"No prompt file holds the text that {self._column.prompt[:60]!r} was evaluated with. "
            "Name the text with --part, or evaluate again after an edit."
        )

    @cached_property
    def _settings(self) -> dict[str, str]:
        return _strings(self._config)

    def _of_provider(self) -> Iterator[tuple[Path, str, str]]:
        label = self._column.provider
        for entry in dict.fromkeys(m[0] for n in self._settings if (m := re.match(_PROVIDER, n))):
            found = list(self._within(entry))
            known_as = (v for _, n, v in found if re.fullmatch(rf"({entry}\.)?(id|label)", n))
            if label in known_as or any(n.startswith(f"{entry}.{label}.") for _, n, _ in found):
                yield from found

    def _within(self, key: str) -> Iterator[tuple[Path, str, str]]:
        """Each string under a key of the config, or in the file that the key names."""
        if file := self._data_file(self._settings.get(key, "")):
            yield from ((file, name, value) for name, value in _strings(file).items())
        settings = self._settings.items()
        yield from ((self._config, n, v) for n, v in settings if n.startswith(f"{key}."))

    def _data_file(self, value: str) -> Path | None:
        path = self._config.parent / value.removeprefix("file://")
        return path if value.startswith("file://") and path.suffix in DATA else None


def _strings(path: Path) -> dict[str, str]:
    with suppress(InputError, ValueError):
        if path.suffix in DATA:
            return {n: s.value for n, s in scalars(read_text(path, LARGEST), path.suffix).items()}
    return {}


def _loaded(value: str, *folders: Path) -> Iterator[Part]:
    if value.startswith("file://") and value.endswith(PLAIN_FILES):
        yield Part.named(value.removeprefix("file://"), *folders)


def _has_words(text: str) -> bool:
    """Whether it says anything of its own, besides its placeholders and a chat prompt's keys."""
    own = re.sub(r"\b(role|content|system|user|assistant)\b|file://\S+", "", _TAG.sub("", text))
    return len(re.findall(r"[A-Za-z]+|[^\W\d]", own)) >= _FEWEST_WORDS


def _words_in_tags(text: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(_TAG.findall(text))))
