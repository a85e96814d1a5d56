"""The tool loop, through each real SDK."""

import json
import math

import pytest

from ratchet import (
    Answer,
    Conversation,
    Episode,
    InputError,
    Tool,
    ToolError,
    ToolSpec,
    Transcript,
    connect,
    object_schema,
)
from support.model_server import ABSENT, MODELS, Say

SHAPE = object_schema({"id": {"type": "string"}}, optional=["id"])


class Rig:
    def __init__(self, name):
        self.episode = Episode(connect(name), "Help.")
        self.ran = []

    def look(self, **arguments):
        self.ran.append(arguments)
        if arguments.get("id") == "gone":
            raise ToolError("No such record.")
        return {"found": True}

    def say(self, **options):
        tools = [Tool(ToolSpec("look", "Look.", SHAPE), self.look)]
        return Conversation(self.episode, tools, **options).say("Hello")

    @property
    def transcript(self):
        return Transcript("", "", {}, self.episode.steps)


@pytest.fixture(params=MODELS)
def rig(request, server):
    return Rig(request.param)


@pytest.mark.parametrize("content", [None, ABSENT, "", " \n"])
def test_a_call_runs_whatever_content_is_beside_it(rig, server, content):
    server.script(Say(content, [("look", {"id": "A1"})]), Say("Done"))
    assert rig.say() == Answer("answered", "Done")
    assert rig.ran == [{"id": "A1"}]
    assert [step.kind for step in rig.episode.steps] == ["user", "model", "tool", "model"]


@pytest.mark.parametrize("content", [None, ABSENT, " "])
def test_an_empty_reply_is_recorded_and_asked_for_again(rig, server, content):
    server.script(Say(content), Say("Done"))
    assert rig.say() == Answer("answered", "Done")
    assert [step.text.strip() for step in rig.transcript.model_steps] == ["", "Done"]
    assert "it is empty" in json.dumps(server.requests[1])


def test_empty_replies_do_not_go_on_for_ever(rig, server):
    server.script(Say(""))
    assert rig.say() == Answer("unusable")
    assert len(server.requests) == 3


def test_empty_arguments_mean_none(rig, server):
    server.script(Say(calls=[("look", "")]), Say("Done"))
    rig.say()
    assert rig.ran == [{}]


@pytest.mark.parametrize("arguments", ['{"id": "A1', ["A1"], {"id": 1}, {"other": "A1"}])
def test_broken_arguments_never_run_and_stay_in_the_transcript(rig, server, arguments):
    server.script(Say(calls=[("look", arguments)]), Say("Done"))
    assert rig.say().ending == "answered"
    (step,) = rig.transcript.tool_steps
    assert (rig.ran, step.role) == ([], None)
    assert "A1" in str(step.arguments) or step.arguments == {"id": 1}
    assert step.error[:20] in json.dumps(server.requests[1])


def test_a_call_in_a_cut_off_reply_never_runs(rig, server):
    server.script(Say(calls=[("look", {})], cut_off=True), Say("Done"))
    assert rig.say().ending == "answered"
    assert rig.ran == []


def test_every_parallel_call_is_answered_in_order(rig, server):
    calls = [("look", {"id": "A1"}), ("fly", {}), ("look", {"id": "gone"})]
    server.script(Say(calls=calls), Say("Done"))
    rig.say()
    errors = [step.error for step in rig.transcript.tool_steps]
    assert errors == [None, "There is no tool named 'fly'.", "No such record."]


def test_the_step_limit_holds(rig, server):
    server.script(Say(calls=[("look", {})]))
    assert rig.say(max_steps=4) == Answer("step_limit")
    assert len(server.requests) == len(rig.ran) == 4


def test_a_structured_reply_is_checked_and_may_be_fenced(rig, server):
    server.script(Say('{"id": 7}'), Say('```json\n{"id": "A1"}\n```'))
    assert rig.say(schema=SHAPE) == Answer("answered", {"id": "A1"})
    assert "$.id" in json.dumps(server.requests[1])


def test_a_transcript_survives_saving(rig, server):
    server.script(Say(calls=[("look", {"id": "A1"})]), Say("Done"))
    rig.say()
    saved = json.loads(json.dumps(rig.transcript.to_json()))
    assert Transcript.from_json(saved) == rig.transcript
    assert rig.transcript.usage.total == 320
    with pytest.raises(InputError, match="Upgrade"):
        Transcript.from_json(saved | {"ratchet_format": 2})


def _saved(**step):
    return Transcript("Done.", "m", {}, []).to_json() | {"steps": [{"start": 0, **step}]}


def test_a_saved_step_keeps_whatever_message_and_role_the_agent_gave():
    [said] = Transcript.from_json(_saved(kind="user", text=42)).steps
    [called] = Transcript.from_json(_saved(kind="tool", name="a", role="pay", arguments={})).steps
    assert (said.text, called.role) == (42, "pay")


@pytest.mark.parametrize(
    "wrong",
    [{"cost": -1}, {"seconds": math.nan}, {"usage": {"input": 10**400}}, {"kind": "x"}, {"a": 1}],
)
def test_a_damaged_step_is_refused_in_one_line(wrong):
    step = {"kind": "model", "text": "", "stop": "done", "usage": None, "cost": None}
    with pytest.raises(TypeError, match=r"\A.+\Z"):
        Transcript.from_json(_saved(**step | wrong))
