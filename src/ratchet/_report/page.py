"""Fills a template, and seals the result as one file."""

import base64
import gzip
import hashlib
import json
from collections.abc import Sequence
from functools import lru_cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ratchet._compare import text as compare_text
from ratchet._models.interface import NOTICE
from ratchet._promptfoo.grading import Check
from ratchet._report.axes import PERCENT, Axis
from ratchet._report.boards import boards
from ratchet._report.grid import CaseRow
from ratchet._report.marks import action, wrong_step
from ratchet._rules.source import AUTHORS
from ratchet._secrets import scrub
from ratchet._terminal import dollars, inert, listing, plural, points, shown

FORMAT = 1
LONGEST_TEXT = 20_000
PACK = 32
"""Transcripts are compressed so many at a time, and a click unpacks only its own."""


class Drawers:
    """The parts of a page that open on a click."""

    def __init__(self) -> None:
        self.packs: list[Markup] = []
        self._loose: list[str] = []

    def add(self, html: str) -> int:
        """Returns the number by which the page's script finds it."""
        if len(self._loose) == PACK:
            self._pack()
        self._loose.append(html)
        return len(self.packs) * PACK + len(self._loose) - 1

    def add_words(self, rows: Sequence[CaseRow]) -> int:
        """What a search looks in: a line for each row. The script never shows it."""
        return self.add("\n".join(row.words for row in rows))

    def close(self) -> list[Markup]:
        if self._loose:
            self._pack()
        return self.packs

    def _pack(self) -> None:
        packed = gzip.compress(json.dumps(self._loose).encode(), compresslevel=6, mtime=0)
        self.packs.append(Markup(base64.b64encode(packed).decode()))
        self._loose = []


def render(template: str, **context: object) -> str:
    remembered = lru_cache(maxsize=10_000)(_as_text)
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: remembered(value) if type(value) is str else value,
    )
    helpers = (action, wrong_step, scored, boards, dollars, listing, plural, points, pretty, shown)
    environment.filters |= {helper.__name__: helper for helper in helpers}
    environment.filters |= {"percent": compare_text.percent, "amounts": compare_text.amounts}
    environment.filters |= {"check": compare_text.check, "score": compare_text.score}
    style, script = (
        files(__package__).joinpath("templates", name).read_text("utf-8")
        for name in ("page.css", "page.js")
    )
    environment.globals |= {
        "AUTHORS": AUTHORS,
        "Axis": Axis,
        "PERCENT": PERCENT,
        "drawers": Drawers(),
    }
    return environment.get_template(template).render(
        context,
        style=Markup(style),
        script=Markup(script),
        policy=Markup(
            f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
            "base-uri 'none'; form-action 'none'"
        ),
        FORMAT=FORMAT,
        NOTICE=NOTICE,
        PACK=PACK,
    )


def scored(check: Check) -> str:
    """Its name, and its score where that says more than pass or fail."""
    return check.name if check.score in (None, 0, 1) else f"{check.name} ({check.score:.3g})"


def pretty(value: object, indent: int | None = 2) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, indent=indent, ensure_ascii=False, default=repr, skipkeys=True)


def _as_text(text: str) -> str:
    """Every string passes through here on its way to the page, and is escaped afterwards."""
    text = inert(scrub(text).replace("\r\n", "\n"))
    if (excess := len(text) - LONGEST_TEXT) > 0:
        return f"{text[:LONGEST_TEXT]}\n[{plural(excess, 'more character')} in the saved runs]"
    return text


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
