"""A reviser that queries the runs with code."""

import json
import re
from dataclasses import replace
from itertools import count

import pytest

from ratchet import ModelStep, Reply, ToolCall, ToolResult, Transcript, Usage
from ratchet._cli.revising import EVIDENCE_TOKENS
from ratchet._improve.proposers import Edits, Observations
from ratchet._revise import exploring
from ratchet._revise.evidence import as_text, gather, tokens_in
from ratchet._revise.limits import Limits
from ratchet._runner.budget import BudgetSpentError
from support.reviser import a_case, a_run, append

CAUSE = "The ledger is frozen today"
ONLY_IN_FAILURES = """
good = {line for run in runs if run["passed"] for line in run["steps"]}
odd = {line for run in runs if not run["passed"] for line in run["steps"] if line not in good}
print([ask("What went wrong?", line) for line in odd])
"""


def long_run(number, failure=None, planted=False, holdout=False):
    lines = [f"Step {(number + n) % 97} went as usual, as did the rest." for n in range(100)]
    lines[30:30] = [CAUSE] * planted
    steps = [ModelStep(start=0, text=t, stop="done", usage=None, cost=None) for t in lines]
    run = a_run(a_case(f"case-{number}", holdout=holdout), failure)
    return replace(run, transcript=Transcript("", "m", {}, steps))


class Reviser:
    """Runs its queries, reports the last output, and edits in whatever it was told."""

    name = "scripted"

    def __init__(self, *queries):
        self.queries, self.requests, self.ids = list(queries), [], count()

    def complete(self, request):
        self.requests.append(request)
        last, usage = request.messages[-1], Usage(input=1)
        if request.schema:
            return Reply(append(json.loads(last.text).get("findings", "Try harder.")), usage=usage)
        if request.tools and self.queries:
            code = json.dumps({"code": self.queries.pop(0)})
            return Reply("", (ToolCall(str(next(self.ids)), "python", code),), usage=usage)
        return Reply(last.content if isinstance(last, ToolResult) else last.text, usage=usage)

    @property
    def outputs(self):
        return [m.content for m in self.requests[-1].messages if isinstance(m, ToolResult)]


def test_a_cause_in_3_of_3000_long_transcripts_is_found_within_the_evidence_budget():
    runs = [
        long_run(n, None if n % 10 else "Wrong.", planted=n in (700, 1_500, 2_900))
        for n in range(3_000)
    ]
    assert CAUSE not in as_text(gather(runs, [], [], EVIDENCE_TOKENS))

    reviser = Reviser(ONLY_IN_FAILURES)
    edits = Edits(reviser, Limits(".md", 3_000), EVIDENCE_TOKENS, explores=True)
    [draft] = edits.propose(Observations("Start.", runs, [], []))
    assert CAUSE in draft.after
    assert draft.tokens.total == len(reviser.requests) == 4
    assert sum(tokens_in(str(r.messages)) for r in reviser.requests[:-1]) < EVIDENCE_TOKENS


def test_no_held_out_case_or_secret_is_in_the_sandbox(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2-hunter2")
    runs = [a_run(a_case("open", "hunter2-hunter2")), long_run(1, holdout=True)]
    exploring.explore(reviser := Reviser("str(runs)[::-1]"), "", runs, 1_000)
    seen = reviser.outputs[0][::-1]
    assert re.findall(r"open|case-1|hunter|SHOP_TOKEN", seen) == ["open", "SHOP_TOKEN"]


def test_output_is_held_to_the_budget_and_bad_code_ends_only_its_query(monkeypatch):
    monkeypatch.setitem(exploring._LIMITS, "max_feed_duration_secs", 0.5)
    bad = ["open('/etc/hostname').read()", "while True: pass", "len(runs)"]
    reviser = Reviser(*bad, *["print(runs)"] * 5)
    exploring.explore(reviser, "", [long_run(0)], 1_000)
    assert ["error" in text for text in reviser.outputs[:2]] == [True, True]
    assert reviser.outputs[2] == '"1"'
    assert 700 < tokens_in("".join(reviser.outputs[3:])) < 1_100


def test_code_cannot_swallow_a_spent_budget():
    class Broke(Reviser):
        def complete(self, request):
            if not request.tools:
                raise BudgetSpentError("Spent.")
            return super().complete(request)

    with pytest.raises(BudgetSpentError):
        exploring.explore(Broke("try:\n    ask('?', '')\nexcept Exception:\n    pass"), "", [], 999)
