"""The parts that a revision starts from, and how a revised text gets back into their files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ratchet._errors import InputError
from ratchet._files import create_if_absent, digest, overwrite
from ratchet._parts.part import Part
from ratchet._parts.patch import patch
from ratchet._revise.limits import Limits
from ratchet._revise.parent import Parent, check_free
from ratchet._revise.proposal import RefusalError
from ratchet._revise.sections import SEVERAL, Section, form_of, joined, sections
from ratchet._runner.trees import root_of
from ratchet._versions import split_rules

PATCHES = Path("results", "patches")
_BOM = "\ufeff"


@dataclass(frozen=True)
class Revisable:
    project: Path
    parts: Sequence[Part]
    """Lessons and examples go into the first."""
    prompt: Part | None = None
    """The one that promptfoo sends as its prompt. Other text for it needs no copy of the tree."""

    @cached_property
    def parent(self) -> Parent:
        """As the history knows it: by the first part's file."""
        first = self.parts[0]
        if self.is_one_file:
            return Parent.read(self.project, first.path)
        several = joined(Section(part.label(self.project), part.text) for part in self.parts)
        return Parent(self.project, first.path, several if self.parts[1:] else first.text, "\n")

    @property
    def is_one_file(self) -> bool:
        return len(self.parts) == 1 and not self.parts[0].name

    def limits(self, growth: int) -> Limits:
        text = self.parent.text
        form = SEVERAL if self.parts[1:] else form_of(text)
        form = self.parent.path.suffix if self.is_one_file else form
        return Limits(form, len(split_rules(text)[0]) + growth, fit=self.files)

    def changed(self, text: str) -> dict[Part, str]:
        """The new text of each part that differs."""
        if not self.parts[1:]:
            return {self.parts[0]: text} if text != self.parent.text else {}
        revised = zip(self.parts, sections(text), strict=True)
        return {
            p: p.text.replace(p.text.strip(), s.text)
            for p, s in revised
            if s.text != p.text.strip()
        }

    def files(self, text: str) -> dict[Path, str]:
        """The new content of each file that differs. Raises RefusalError."""
        files: dict[Path, str] = {}
        for part, new in self.changed(text).items():
            source = files.get(part.path) or self._sources[part.path]
            mark = _BOM * source.startswith(_BOM)
            try:
                files[part.path] = mark + part.written(source.removeprefix(_BOM), new)
            except ValueError as error:
                raise RefusalError(f"The text of {part.label(self.project)} {error}.") from None
        return files

    def write(self, text: str, out: Path | None, reuse: bool = False) -> Path:
        """The next version beside the file, where one whole file has changed. Else a patch.

        With `reuse`, a version that holds just this text is taken for the one to write.
        """
        if file := self._one_file(text):
            parent, new = file
            return parent.write_once(new, out) if reuse else parent.write(new, out)
        path = out or self.project / PATCHES / self._name(text, ".patch")
        if not create_if_absent(path, content := self._patch(text)):
            check_free(None if path.read_bytes() == content.encode() else path)
        return path

    def set_aside(self, text: str, folder: Path) -> Path:
        """Keep it where it is no version."""
        file = self._one_file(text)
        path = self.project / folder / self._name(text, file[0].path.suffix if file else ".patch")
        create_if_absent(path, file[0].as_saved(file[1]) if file else self._patch(text))
        return path

    def apply(self, text: str) -> list[str]:
        """Edit the files themselves, as they are by now. Gives their names."""
        for part in self.changed(text):
            if Part.read(part.path, part.name).text != part.text:
                raise InputError(f"{part.label()} was edited meanwhile, so nothing is applied.")
        files = Revisable(self.project, self.parts).files(text)
        for path, content in files.items():
            overwrite(path, content)
        return [os.path.relpath(path) for path in files]

    @cached_property
    def _sources(self) -> dict[Path, str]:
        return {part.path: part.path.read_bytes().decode() for part in self.parts}

    def _one_file(self, text: str) -> tuple[Parent, str] | None:
        (part, new), *others = self.changed(text).items()
        is_prompt = self.is_one_file or (part == self.prompt and not (part.name or others))
        return (Parent.read(self.project, part.path), new) if is_prompt else None

    def _patch(self, text: str) -> str:
        changes = {p.resolve(): (self._sources[p], new) for p, new in self.files(text).items()}
        return patch(changes, Path(os.path.commonpath([root_of(self.project.resolve()), *changes])))

    def _name(self, text: str, suffix: str) -> str:
        return f"{self.parts[0].path.stem}-{digest(text)[:8]}{suffix}"
