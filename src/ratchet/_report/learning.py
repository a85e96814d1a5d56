"""The page of `ratchet learn`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from ratchet._files import read_text
from ratchet._learn.loop import Learned
from ratchet._learn.report import Report
from ratchet._report import page
from ratchet._report.changes import change
from ratchet._terminal import plural


@dataclass(frozen=True, slots=True)
class Curve:
    title: str
    series: Mapping[str, Sequence[tuple[int, float]]]
    """By name: each episode's number, with its figure."""
    form: str = "{}"
    least_step: float = 0


def html(report: Report, learned: Learned) -> str:
    setup, changes = report.setup, []
    if report.version:
        before = read_text(Path(setup.parent))
        changes.append(change((setup.parent, report.version), before, learned.version, Path()))
    return page.render(
        "learn.html",
        tone="bad" if report.escalated else "plain",
        headline=_conclusion(report),
        report=report,
        learned=learned,
        curves=[curve for curve in _curves(report, learned) if curve.series],
        changes=changes,
        standin=report.standin,
    )


def _conclusion(report: Report) -> str:
    agent = report.setup.agent
    if report.escalated:
        return f"{agent} kept failing, and a person should look"
    if report.finalist:
        return f"What {agent} learned is not confirmed"
    if not report.version:
        return f"{agent} learned nothing new"
    kept = ((len(report.lessons), "lesson"), (len(report.rules), "rule"))
    memory = " and ".join(plural(count, noun) for count, noun in kept if count)
    return f"{agent} ends with {memory or 'no lessons or rules'}"


def _curves(report: Report, learned: Learned) -> list[Curve]:
    episodes = report.episodes
    failures = accumulate(int(not played.review.passed) for run in learned.runs for played in run)
    mistakes = accumulate(len(episode.mistakes) for episode in episodes)
    so_far = {"mistakes": mistakes, "failed episodes": failures}
    alone: dict[str, list[tuple[int, float]]] = {}
    for episode in episodes:
        for name, figure in (episode.rules_alone or {}).items():
            alone.setdefault(name, []).append((episode.number, figure))
    priced = any(episode.spend.cost for episode in episodes)
    spend = [(e.number, e.spend.cost if priced else e.spend.tokens) for e in episodes]
    known = [(number, figure) for number, figure in spend if figure is not None]
    return [
        Curve(
            "Mistakes and failures so far",
            {name: list(enumerate([0, *counts])) for name, counts in so_far.items()},
            least_step=1,
        ),
        Curve("The rules alone, with no model", alone if report.rules else {}),
        Curve(
            "Model calls in each episode",
            {"calls": [(episode.number, episode.spend.calls) for episode in episodes]},
            least_step=1,
        ),
        Curve(
            f"{'Cost' if priced else 'Tokens'} in each episode",
            {"spent": known} if known else {},
            "${}" if priced else "{}",
        ),
    ]
