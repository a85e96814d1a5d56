"""Picks the conversations that are worth a case, gives them checks, and writes the file."""

import json
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain, compress
from pathlib import Path
from typing import Any

import yaml

from ratchet._errors import InputError
from ratchet._files import create, digest
from ratchet._json import mended
from ratchet._logs import drafting
from ratchet._logs.conversations import Logged, Unread, read_log
from ratchet._logs.drafting import Drafted, Topic
from ratchet._logs.grouping import Words, grouped, varied, words_of
from ratchet._logs.opinions import Opinion, scale_of
from ratchet._models.interface import Model
from ratchet._runner.store import Job, open_store
from ratchet._runner.stored_model import StoredModel
from ratchet._secrets import scrub
from ratchet._terminal import plural, say

_MOST_GOOD = 5
"""Good conversations of one group, on which a check is tried."""
_FORMATS = (".yaml", ".yml", ".json", ".jsonl")


@dataclass(frozen=True, slots=True, kw_only=True)
class Drafting:
    file: str
    conversations: int
    unanswered: int
    """Those that were left out, as no user was answered in them."""
    flagged: int
    groups: int
    cases: int
    flagged_cases: int
    checked_by_log: int
    checks_drafted: int
    checks_kept: int
    unchecked: Sequence[str]
    """The ids of the cases that a person must give a check."""
    format: int = 1


def draft_cases(logs: Sequence[Path], out: Path, count: int, reviser: Model | None) -> Drafting:
    if out.suffix not in _FORMATS:
        raise InputError(f"--out must end in one of: {', '.join(_FORMATS)}.")
    if out.exists():
        raise InputError(f"{out} exists, and is never overwritten. Name another file.")
    topics, counts = _topics(logs, count)
    cases = list(map(_case, topics))
    by_log = sum("expected tool" in case for case in cases)
    drafts: list[tuple[int, Drafted]] = []
    kept: list[tuple[int, Drafted]] = []
    with open_store(out.parent, Job(f"cases {out.name}")) if reviser else nullcontext() as store:
        if reviser and store:
            model = StoredModel(reviser, store)
            lacking = [place for place, case in enumerate(cases) if "expected tool" not in case]
            say(f"Asking {reviser.name} for the checks of {plural(len(lacking), 'case')}.")
            drafts = [(n, check) for n in lacking for check in drafting.draft(model, topics[n])]
            verdicts = drafting.sound([(topics[n], c) for n, c in drafts], reviser.name, store)
            kept = list(compress(drafts, verdicts))
            for place, (kind, value) in kept:
                cases[place].setdefault(kind, []).append(value)
                metadata = cases[place].setdefault("metadata", {"author": reviser.name})
                metadata.setdefault("model_written", []).append(f"{kind}: {value}")
        create(out, _text(mended(cases, scrub), out.suffix))
        if store:
            store.forget()
    return Drafting(
        file=str(out),
        **counts,
        cases=len(cases),
        flagged_cases=sum(topic.is_flagged for topic in topics),
        checked_by_log=by_log,
        checks_drafted=len(drafts),
        checks_kept=len(kept),
        unchecked=[case["id"] for case in cases if case.keys().isdisjoint(drafting.KINDS)],
    )


def render(report: Drafting) -> str:
    lines = [
        f"Wrote {plural(report.cases, 'case')} to {report.file}, {report.flagged_cases:,} of them "
        "from flagged conversations.",
        f"Read {plural(report.conversations, 'conversation')}: {report.flagged:,} flagged, in "
        f"{plural(report.groups, 'group')} of near-duplicates.",
        *[f"Left out, as no user was answered: {report.unanswered:,}."] * bool(report.unanswered),
        f"Cases that expect the tools of a good run: {report.checked_by_log:,}.",
    ]
    if report.checks_drafted:
        lines.append(f"Model-written checks: {report.checks_kept} kept of {report.checks_drafted}.")
    if report.unchecked:
        lines.append(
            f"Cases without a check, which no gate takes: {len(report.unchecked):,}. Add one to "
            "each, or remove it."
        )
    return "\n".join([*lines, "Read the file for private data before you commit it."])


def _topics(logs: Sequence[Path], count: int) -> tuple[list[Topic], dict[str, Any]]:
    """The logs are read twice, so that only the chosen conversations are ever held whole."""
    seen = [_summary(entry()) for entry in _entries(logs)]
    places = [place for place, summary in enumerate(seen) if summary]
    if not (answered := list(filter(None, seen))):
        raise InputError("The logs hold no conversation in which a user was answered.")
    scale = scale_of(opinion for _, opinion in answered)
    good = [opinion.on(scale) for _, opinion in answered]
    if True not in good:  # Where a log only has flags, the rest is taken to be good.
        good = [each is None for each in good]
    groups = grouped(words for words, _ in answered)
    flagged = {g: bad[0] for g in groups if (bad := [n for n in g.members if good[n] is False])}
    others = [group for group in groups if group not in flagged]
    # A suite of failures alone could not show that a change breaks what works.
    chosen = varied(list(flagged), count - min(len(others), count // 3))
    chosen += varied(others, count - len(chosen), chosen)
    models = {group: [n for n in group.members if good[n]][:_MOST_GOOD] for group in chosen}
    shown = {g: flagged.get(g, (models[g] or g.members)[0]) for g in chosen}
    wanted = {places[n]: n for n in (*shown.values(), *chain.from_iterable(models.values()))}
    again = (
        (wanted[place], entry()) for place, entry in enumerate(_entries(logs)) if place in wanted
    )
    whole = {n: conversation for n, conversation in again if conversation}
    topics = [
        Topic(whole[shown[g]], g in flagged, [whole[n] for n in models[g]], len(g.members))
        for g in chosen
    ]
    counts = {"conversations": len(seen), "unanswered": len(seen) - len(answered)}
    return topics, counts | {"flagged": good.count(False), "groups": len(groups)}


def _entries(logs: Sequence[Path]) -> Iterator[Unread]:
    return chain.from_iterable(map(read_log, logs))


def _summary(conversation: Logged | None) -> tuple[Words, Opinion] | None:
    return (words_of(conversation.topic), conversation.opinion) if conversation else None


def _case(topic: Topic) -> dict[str, Any]:
    shown, mark = topic.shown, digest(topic.shown.topic)
    opinion = f"Flagged. {shown.opinion.feedback}".strip() if topic.is_flagged else "Not flagged."
    case = {
        "id": f"log-{mark[:8]}",
        "split": "train" if int(mark, 16) % 3 else "holdout",
        "notes": f"{opinion} Conversations like it: {topic.size:,}.",
        "message": shown.message,
    }
    called = [conversation.tools for conversation in topic.good]
    tools = [name for name in next(iter(called), ()) if all(name in each for each in called)]
    tells = not (topic.is_flagged and {*tools} <= {*shown.tools})
    optional = {"expected tool": tools * tells, "history": shown.history()}
    return case | {name: value for name, value in optional.items() if value}


def _text(cases: Sequence[Any], suffix: str) -> str:
    if suffix == ".jsonl":
        return "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)
    if suffix == ".json":
        return json.dumps(cases, ensure_ascii=False, indent=2) + "\n"
    return yaml.safe_dump(cases, sort_keys=False, allow_unicode=True, width=100)
