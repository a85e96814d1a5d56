"""`ratchet judges`."""

import json
import re
from collections import Counter
from dataclasses import replace

import pytest

from ratchet import InputError
from ratchet._judges.labels import read_labels
from support.model_server import Raw, Say
from support.reviser import a_case

JUDGED = {"type": "llm-rubric", "value": "Is polite.", "metric": "tone"}
LABELS = "q,reply,label\n" + "\n".join(
    f"Hi,reply-{name},{label}"
    for label, names in {"pass": "yes1 yes2 no1 flip1", "fail": "no2 no3 yes3 junk1"}.items()
    for name in names.split()
)


def test_a_judge_is_measured_and_an_outage_loses_no_grade(project, server):
    asked = Counter()

    def judge(body):
        asked[name := re.search(r"reply-(\w+)", json.dumps(body))[1]] += 1
        passes = name.startswith("yes") or (name, asked[name]) == ("flip1", 1)
        verdict = json.dumps({"pass": passes, "score": int(passes), "reason": f"As {name}."})
        return Say("Hm." if name == "junk1" else verdict)

    test = {"vars": {"q": "Hi"}, "assert": [{"type": "equals", "value": "x"}, JUDGED]}
    options = {"options": {"provider": "openai:chat:judge"}}
    config = {"prompts": ["{{q}}"], "providers": ["openai:chat:agent"], "tests": [test | options]}
    project.write("promptfooconfig.yaml", config)
    project.write("labels.csv", LABELS)
    command = "judges", "--labels", "labels.csv", "-j", "1"
    server.script(*[judge] * 5, Raw(401, {"error": {"message": "No key."}}))
    assert project.ratchet(*command).returncode == 3
    server.script(judge)

    [found] = project.report(*command)["judges"]

    assert asked.total() == 16
    assert {request["model"] for request in server.requests} == {"judge"}
    names = ("agreement", "false_passes", "false_failures", "self_disagreement")
    shares = [(found[name]["share"]["estimate"], found[name]["replies"]) for name in names]
    assert shares == [(4.5 / 7, 7), (1 / 3, 3), (1.5 / 4, 4), (1 / 7, 7)]
    assert found["agreement"]["share"]["low"] < 0.4
    assert (found["check"], found["ungraded"]) == ("tone", 2)
    assert [each["reply"] for each in found["worst"]] == ["reply-yes3", "reply-no1", "reply-flip1"]


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ("a,Hi,maybe,", "needs a `label`"),
        ("b,Hi,pass,", "fits no one case"),
        ("a,Hi,fail,", "which of these it fails: tone, facts"),
        ("a,Hi,fail,speed", "no model-graded check named speed"),
    ],
)
def test_a_label_that_is_unclear_is_refused(tmp_path, row, why):
    case = replace(a_case("a"), assertions=[JUDGED, JUDGED | {"metric": "facts"}])
    (path := tmp_path / "labels.csv").write_text(f"id,reply,label,check\n{row}")
    with pytest.raises(InputError, match=f"line 2: .*{why}"):
        read_labels(path, [case])
