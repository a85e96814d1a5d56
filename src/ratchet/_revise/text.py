"""A revision, for the terminal."""

import json
from collections.abc import Iterator, Mapping, Sequence

from ratchet._models.interface import total_cost, total_usage
from ratchet._revise.command import Preview, Revision
from ratchet._revise.reviser import TRIES
from ratchet._terminal import dollars, listing, shown


def render(revision: Revision) -> str:
    attempt, every = revision.attempt, [*revision.refused, revision.attempt]
    lines = [f"Refused: {refused.rationale}" for refused in revision.refused]
    if attempt.version:
        lines += [f"Wrote {attempt.version}. {attempt.rationale}", "", revision.diff, ""]
        lines += how_to_adopt(attempt.version, revision.applied)
        for number, edit in enumerate(attempt.edits, 1):
            cases = f" ({listing(edit.cases, 3)})" if edit.cases else ""
            lines.append(f"Edit {number}: {edit.why}{cases}")
    else:
        lines.append(f"Kept {attempt.parent} ({attempt.status}). {attempt.rationale}")
    usage = total_usage(each.tokens for each in every)
    lines += [
        *_left_out(revision.left_out),
        f"Reviser: {attempt.reviser}. Tokens: {shown(usage.total if usage else None)}. "
        f"Cost: {dollars(total_cost(each.cost for each in every))}.",
    ]
    return "\n".join(lines)


def how_to_adopt(version: str, applied: Sequence[str]) -> list[str]:
    if applied:
        return [f"Edited in place: {listing(applied, 20)}"]
    return ["To adopt it, give that file to `git apply`, in the repository's root."] * (
        version.endswith(".patch")
    )


def render_preview(preview: Preview) -> str:
    message = json.dumps(json.loads(preview.message), indent=1, ensure_ascii=False)
    price = f"Price: unknown for {preview.reviser}."
    if preview.reviser is None:
        price = "Name a model with --reviser to see its price."
    elif preview.input_cost is not None:
        price = (
            f"Price on {preview.reviser}: {dollars(preview.input_cost)} to send, and "
            f"{dollars(preview.most_cost)} if all {TRIES} tries reach the token limit."
        )
    size = f"Nothing was sent. The request has about {preview.input_tokens:,} tokens."
    return "\n".join([preview.system, message, "", *_left_out(preview.left_out), size, price])


def _left_out(counts: Mapping[str, int]) -> Iterator[str]:
    if counts:
        parts = ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items())
        yield f"Left out of the evidence (--evidence-tokens): {parts}."
