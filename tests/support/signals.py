"""A toy agent that learns what to say at a signal, and a scripted model for it."""

import json
import re
from dataclasses import dataclass, field

from ratchet import Conversation, Outcome, Problem, Reply, Usage
from ratchet.learning import Course, Mistake, Review, learn

RIGHT = {"red": "stop", "green": "go", "amber": "wait"}
BASE = "Say what to do at the signal.\n"


def agent(episode, signal):
    said = Conversation(episode).say(signal).value
    return Outcome(f"{signal}: {said}", {"said": said})


def check(signal, outcome):
    if outcome.evidence["said"] == RIGHT.get(signal, "look"):
        return Review("pass", True, avoided={signal})
    return Review("fail", False, [Mistake(signal, Problem(f"Wrong at {signal}."), signal)])


def lesson(signal, word):
    return {"when": f"it is {signal}", "then": f"say {word}"}


@dataclass
class Scripted:
    """As the agent it obeys the first lesson that fits. As reflector it reads from its lists."""

    lessons: list = field(default_factory=list)
    """Each is given once, and the last from then on. A function gets the request."""
    merges: list = field(default_factory=list)
    verdict: str = "keep"
    newest_first: bool = False
    deaf_to: set = field(default_factory=set)
    requests: list = field(default_factory=list)
    name: str = "scripted"

    def complete(self, request):
        self.requests.append(request)
        text = request.messages[0].text
        said = json.dumps(self._reflect(json.loads(text))) if request.schema else self._act(request)
        return Reply(said, usage=Usage(input=len(request.instructions), output=1), cost=0.001)

    def asked(self, key):
        return sum(bool(r.schema) and key in json.loads(r.messages[0].text) for r in self.requests)

    def _act(self, request):
        signal = request.messages[0].text
        words = re.findall(rf"it is (?:{signal}|anything), say (\w+)", request.instructions)
        heard = words and signal not in self.deaf_to
        return words[-1 if self.newest_first else 0] if heard else "go"

    def _reflect(self, given):
        if "lesson" in given:
            return {"objection": "It fits one case.", "verdict": self.verdict}
        script = self.merges if "lessons" in given else self.lessons
        reply = script.pop(0) if len(script) > 1 else script[0] if script else "no idea"
        return reply(given) if callable(reply) else reply


def take(model, signals, runs=1, probes=None, version=BASE, memory="lessons", **options):
    """Learn on these signals, in each of the runs."""
    tried = {"probes": lambda mistake: probes} if probes else {}
    course = Course(agent=agent, check=check, tasks=lambda *_: signals, runs=runs, **tried)
    return learn(course, version, model, memory=memory, **options)


def kinds(learned):
    return [event.kind for event in learned.session.events if event.kind != "played"]


def texts(learned):
    return [each.text for each in learned.lessons]


def passes(learned):
    return [played.review.passed for run in learned.runs for played in run]
