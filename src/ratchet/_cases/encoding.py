"""From the bytes of a case file to its text."""

import codecs
import re
from contextlib import suppress
from pathlib import Path

from ratchet._errors import InputError

_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# A plain CSV does not name its code page, and a detector often takes one Latin page for another.
_NOT_WESTERN = re.compile(
    r"""
    [\0\ufffdÐÝÞðýþŠšŽžŸƒ] | [ìº][a-z] | õ(?!e) | ã(?![eiosz])[a-z]  # Other Latin alphabets
    | [A-Za-zÀ-ÿ][¡-¬¯-³µ¶¸-¿„†‡ˆ‰][a-zà-ÿ] | [a-z][À-ÖØ-Þ‚]  # A sign or a capital inside a word
    | [À-ÿ]{4}  # Other scripts
    | â€ | [ÂÃ][\xa0-¿]  # UTF-8
    """,  # noqa: RUF001
    re.VERBOSE,
)


def decoded(path: Path, content: bytes) -> str:
    """UTF-8, UTF-16 with its mark, or Windows-1252 where that gives Western European text."""
    with suppress(UnicodeDecodeError):
        return content.decode("utf-16" if content.startswith(_UTF16) else "utf-8-sig")
    if content.startswith((codecs.BOM_UTF8, *_UTF16)):
        raise InputError(f"{path} is marked as Unicode, but is damaged. Save it again.")
    text = content.decode("cp1252", "replace")
    if odd := _NOT_WESTERN.search(text):
        *earlier, before = re.split(r"\r\n?|\n", text[: odd.end()])
        raise InputError(
            f"{path}, line {len(earlier) + 1}: the file is not UTF-8, and does not name its "
            f"encoding. As Windows-1252 it reads {before[-30:]!r}, which may be garbled. "
            "Save it as CSV UTF-8 or as .xlsx."
        )
    return text
