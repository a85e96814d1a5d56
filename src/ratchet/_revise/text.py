"""A revision, for the terminal."""

from ratchet._models.standin import NOTICE, STANDIN
from ratchet._revise.step import Revision
from ratchet._terminal import dollars, shown


def render(revision: Revision) -> str:
    attempt = revision.attempt
    if attempt.version:
        lines = [f"Wrote {attempt.version}. {attempt.rationale}", "", revision.diff, ""]
    else:
        lines = [f"Kept {attempt.parent} ({attempt.status}). {attempt.rationale}"]
    tokens = shown(attempt.tokens.total if attempt.tokens else None)
    lines.append(f"Reviser: {attempt.reviser}. Tokens: {tokens}. Cost: {dollars(attempt.cost)}.")
    if attempt.reviser == STANDIN:
        lines.append(NOTICE)
    return "\n".join(lines)
