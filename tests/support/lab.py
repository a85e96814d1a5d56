"""The loop of `improve` with an agent that is a function, and a reviser that follows a script."""

import json
from pathlib import Path

from ratchet import Reply
from ratchet._improve.confirm import HIGHER
from ratchet._improve.loop import ProposerSettings, improve
from ratchet._improve.split import split
from ratchet._revise.limits import Limits
from ratchet._revise.parent import Parent
from ratchet._runner.budget import BudgetSpentError
from support.reviser import a_case, append, propose

CASES = [a_case(f"open-{n}") for n in range(12)]
CASES += [a_case(f"hidden-{n}", holdout=True) for n in range(12)]


class Lab:
    """Asked for edits, it adds the given lines in turn. Asked for a lesson, it gives `lesson`."""

    name = "scripted"

    def __init__(self, agent, *lines, budget=1000, lesson="", history=()):
        self.agent, self.lines, self.left, self.lesson = agent, list(lines), budget, lesson
        self.history = list(history)
        self.requests, self.questions, self.fates, self.texts = [], [], [], set()

    def improve(
        self, cases=CASES, start="Start.", suffix=".md", reviser=True, examples=True, aim=HIGHER
    ):
        settings = ProposerSettings(
            self if reviser else None, Limits(suffix, 3_000), 9_000, examples
        )
        return improve(self, settings, start, split(cases), aim)

    def run(self, jobs):
        if len(jobs) > self.left:
            raise BudgetSpentError("The budget is spent.")
        self.left -= len(jobs)
        self.texts.update(text for text, _ in jobs)
        return [self.agent(text, case) for text, case in jobs]

    def runs_left(self):
        return self.left

    def record(self, draft):
        self.history.append(draft.attempt(Parent(Path(), Path("p.md"), "", "\n"), self.name))
        if draft.proposer == "edits":
            self.fates.append(draft.status)

    def attempts(self):
        return self.history

    def say(self, news):
        pass

    def complete(self, request):
        text = request.messages[0].text
        if not request.schema:
            self.questions.append(text)
            return Reply(self.lesson(text) if callable(self.lesson) else self.lesson)
        self.requests.append(json.loads(text))
        return Reply(append(self.lines.pop(0)) if self.lines else propose(status="unchanged"))
