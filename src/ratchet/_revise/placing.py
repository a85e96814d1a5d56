"""Makes edits in a prompt, puts lessons and examples in their places, and takes them out again."""

import json
import re
import textwrap
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import yaml

from ratchet._revise.parent import PARSERS
from ratchet._revise.proposal import Edit, RefusalError
from ratchet._revise.sections import SEVERAL, Section, form_of, joined, sections
from ratchet._versions import split_rules

LESSONS, EXAMPLES = "## Lessons", "## Examples"
LOCK, UNLOCK = "<!-- locked -->", "<!-- /locked -->"
LOCKED = re.compile(rf"{LOCK}.*?(?:{UNLOCK}|\Z)", re.DOTALL)

_PLACEHOLDER = re.compile(r"\{\{|\{%")
_TAG_OR_STRING = re.compile(r'(?P<string>"(?:\\.|[^"\\])*")|\{%.*?%\}')
_OPENS = re.compile(r"\{%-?\s*(if|for|raw|macro|block|filter)\b")
_CLOSES = re.compile(r"\{%-?\s*end")


def prose(text: str, suffix: str) -> str:
    """The instructions in a prompt file. In a chat prompt, that is its system or first message."""
    if suffix == SEVERAL:
        return prose(first := sections(text)[0].text, form_of(first))
    node = _message(text) if suffix in PARSERS else None
    return node.value if node else split_rules(text)[0]


def with_prose(text: str, suffix: str, change: Callable[[str], str]) -> str:
    """The file with other instructions. All else stays as it is, byte for byte."""
    if suffix == SEVERAL:
        (name, first), *rest = sections(text)
        return joined([Section(name, with_prose(first, form_of(first), change)), *rest])
    if suffix not in PARSERS:
        instructions, rules = split_rules(text)
        return change(instructions) + rules
    if not (node := _message(text)):
        raise RefusalError("The prompt has no message of plain text to add to.")
    start, end, new = node.start_mark.index, node.end_mark.index, change(node.value)
    old = text[start:end]
    indent = re.search(r"\n( +)\S", old)
    if node.style == "|" and indent and old.partition("\n")[0].strip() in ("|", "|-"):
        body = textwrap.indent(new.rstrip("\n"), indent[1])
        written = old.partition("\n")[0] + "\n" + body
    else:
        written = json.dumps(new, ensure_ascii=False)
    return text[:start] + written + old[len(old.rstrip("\n")) :] + text[end:]


def apply(edits: Sequence[Edit], parent: str, suffix: str = ".md") -> str:
    """The parent with the edits made. Its rules section is not the reviser's to change."""
    after, rules = split_rules(parent)
    for edit in edits:
        if not (edit.why.strip() or edit.cases):
            raise RefusalError("An edit gives no evidence: it has neither a reason nor cases.")
        if not edit.old:
            after = with_prose(after, suffix, partial(_append, lines=edit.new.rstrip("\n")))
        elif (count := after.count(edit.old)) == 1:
            after = after.replace(edit.old, edit.new)
        else:
            raise RefusalError(f"{edit.old[:80]!r} must match once, and matches {count} times.")
    return after + rules


def _append(text: str, lines: str) -> str:
    body = text.rstrip("\n")
    return f"{body}\n{lines}{text[len(body) :]}"


def add(text: str, heading: str, lines: str) -> str:
    """At the end of the list under the heading, which is made if it is not there."""
    section = re.compile(rf"^{heading}\n(\n(?!#|.*\{{[{{%]).+)*", re.MULTILINE)
    open_text = LOCKED.sub(lambda locked: "#" * len(locked[0]), text)
    if found := section.search(open_text):
        body = text[: found.end()].rstrip("\n")
        return f"{body}\n{lines}{text[len(body) :]}"
    place = _end_of_guidance(open_text)
    before, after = text[:place].rstrip("\n"), text[place:]
    ending = f"\n\n{after}" if after else text[len(before) :]
    return f"{before}\n\n{heading}\n\n{lines}{ending}".lstrip("\n")


def undo(text: str, edit: Edit, suffix: str) -> str:
    """The text without the edit, or as it is where later edits have built on that."""
    if edit.old:
        return text.replace(edit.new, edit.old) if text.count(edit.new) == 1 else text
    return with_prose(text, suffix, partial(_remove, lines=edit.new.rstrip("\n")))


def _remove(text: str, lines: str) -> str:
    shorter = re.sub(rf"\n{re.escape(lines)}$", "", text, count=1, flags=re.MULTILINE)
    for heading in (LESSONS, EXAMPLES):
        shorter = re.sub(rf"\n\n{heading}\n(?=\n\n|\n?\Z)|\A{heading}\n\n\n", "", shorter)
    return shorter


def _end_of_guidance(text: str) -> int:
    """A template mostly ends with the case's own input, and guidance belongs before that."""
    starts = [0, *(gap.end() for gap in re.finditer(r"\n\n+(?=.)", text))]
    place = len(text)
    for start, end in reversed(list(zip(starts, [*starts[1:], len(text)], strict=True))):
        if _PLACEHOLDER.search(text, start, end):
            if len(_OPENS.findall(text, 0, start)) == len(_CLOSES.findall(text, 0, start)):
                place = start
        elif place < len(text) or start < starts[-1]:  # The last may be a cue, such as "Answer:".
            break
    return place


def _message(text: str) -> yaml.ScalarNode | None:
    contents = []
    if text.lstrip().startswith("["):  # In JSON, tags between the messages become spaces.
        text = _TAG_OR_STRING.sub(lambda found: found["string"] or " " * len(found[0]), text)
    with suppress(yaml.YAMLError, AttributeError, TypeError, ValueError):
        for message in getattr(yaml.compose(text, yaml.SafeLoader), "value", ()):
            parts = {key.value: value for key, value in message.value}
            if isinstance(content := parts.get("content"), yaml.ScalarNode):
                contents.append((parts["role"].value not in ("system", "developer"), content))
    return min(contents, key=lambda found: found[0])[1] if contents else None
