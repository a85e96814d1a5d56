"""A model server that fails 30% of requests, and quotes the key as it does."""

import json
import random
from itertools import cycle

import pytest

from ratchet import Request, UserMessage, connect
from ratchet._errors import ModelError
from ratchet._models.interface import Settings
from ratchet._own.endpoint import post
from ratchet._results.read import read_results
from ratchet._runner.store import Job, open_store
from ratchet._runner.stored_model import StoredModel
from support.model_server import KEY, MODELS, Raw, Say

NOW = {"retry-after-ms": "1"}
ERROR = {"error": {"message": f"Something went wrong for {KEY}"}}


def drop(_):
    raise ConnectionResetError


FAULTS = {
    "429": Raw(429, ERROR, NOW),
    "500": Raw(500, ERROR, NOW),
    "hang": Raw(200, {}, delay=600),
    "dropped": drop,
    "cut short": Raw(200, '{"choices": [{"mess'),
    "a page": Raw(200, f"<html>Bad gateway {KEY}</html>", {"content-type": "text/html"}),
    "an error as a success": Raw(200, ERROR),
    "no fields": Raw(200, {}),
    "a list": Raw(200, [1]),
    "too deep": Raw(200, "[" * 100_000),
}

AGENT = """
from ratchet import Conversation, Outcome, Provider

def agent(episode, given):
    talk = Conversation(episode)
    talk.say("Hello")
    return Outcome(talk.say(given).value or "")

call_api = Provider(agent)
"""


class Flaky:
    """Its own answer is right under `old`, and under `new` for every case but c3."""

    def __init__(self):
        self.served = []
        self._random = random.Random(0)
        self._faults = cycle(FAULTS)

    def __call__(self, body):
        if self._random.random() >= 0.3:
            asked = json.dumps(body)
            return Say("wrong" if "Be new" in asked and "c3." in asked else "right")
        self.served.append(name := next(self._faults))
        return FAULTS[name](body) if name == "dropped" else FAULTS[name]


def lay_out(project, provider, transform):
    project.write("agent.py", AGENT)
    project.write("old.md", "Be old {{q}}")
    project.write("new.md", "Be new {{q}}")
    check = {"type": "equals", "value": "right", "transform": transform}
    tests = [
        {"vars": {"q": f"c{n}."}, "metadata": {"id": f"c{n}", "input": f"c{n}."}, "assert": [check]}
        for n in range(10)
    ]
    prompts = [{"id": f"file://{name}.md", "label": name} for name in ("old", "new")]
    config = {"prompts": prompts, "providers": [provider], "tests": tests}
    project.write("promptfooconfig.yaml", config)


def assert_no_fault_is_blamed(results):
    runs = [run for column in results.runs.values() for run in column]
    for run in runs:
        wrong = run.column.prompt.startswith("new") and run.case.id == "c3"
        assert run.status in ("invalid", "failed" if wrong else "passed"), run
    assert {"invalid", "passed"} <= {run.status for run in runs}


def assert_no_key(folder, *commands):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert any(path.suffix == ".db" for path in files)
    assert any(path.suffix == ".log" for path in files)
    assert [p.name for p in files if p.name != ".env" and KEY.encode() in p.read_bytes()] == []
    assert not any(KEY in done.stdout + done.stderr for done in commands)


@pytest.mark.parametrize("name", MODELS)
def test_every_fault_is_a_model_error_of_one_line(server, name):
    model = connect(name, Settings(timeout=0.5, retries=0))
    for fault in FAULTS.values():
        server.script(fault)
        with pytest.raises(ModelError) as caught:
            model.complete(Request("", [UserMessage("Hello")]))
        assert KEY not in str(caught.value)
        assert "\n" not in str(caught.value)


@pytest.mark.parametrize("fault", ["429", "500", "dropped", "cut short", "a page"])
def test_a_fault_of_an_agent_behind_a_url_is_not_its_answer(server, fault):
    server.script(FAULTS[fault])
    with pytest.raises(ModelError) as caught:
        post(server.environment["OPENAI_BASE_URL"], "Help.", {"message": "Hello"})
    assert KEY not in str(caught.value)


@pytest.mark.parametrize("ours", [True, False], ids=["a Ratchet agent", "promptfoo's provider"])
def test_faults_give_invalid_runs_and_retries_and_leak_no_key(
    project, server, tmp_path, monkeypatch, ours
):
    variables = {"RATCHET_MODEL": MODELS[1], "RATCHET_TIMEOUT": "0.5"}
    variables |= {"RATCHET_RETRIES": "1", "PROMPTFOO_TRACING_ENABLED": "true"}
    variables |= {"REQUEST_TIMEOUT_MS": "500", "PROMPTFOO_REQUEST_BACKOFF_MS": "1"}
    if ours:
        lay_out(
            project, {"id": "file://agent.py", "config": {"timeout": 86400000}}, "output.summary"
        )
    else:
        lay_out(project, "openai:chat:gpt-6.1-sol", "output")
    # The process of a live gate never sees a key that is in .env.
    project.write(".env", f"OPENAI_API_KEY={KEY}\n")
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    server.script(flaky := Flaky())

    repeats = ("--repeat", "2" if ours else "4")
    evaluated = project.promptfoo("eval", "--no-cache", *repeats, "-o", "out.json", **variables)
    assert set(flaky.served) == set(FAULTS)
    assert_no_fault_is_blamed(read_results([project.path / "out.json"]))
    versions = ("--base", "old", "--candidate", "new", "--json")
    saved = project.ratchet("gate", "out.json", *versions)
    assert json.loads(saved.stdout)["verdict"] != "pass"

    # A run whose three tries all fail leaves the gate open, and the same command goes on.
    pages = ("--markdown", "verdict.md", "--html", "verdict.html")
    gates = []
    while not gates or (gates[-1].returncode == 3 and len(gates) < 10):
        gates.append(project.ratchet("gate", *versions, *pages, **variables))
    verdict = json.loads(gates[-1].stdout)
    assert (verdict["verdict"], [case["id"] for case in verdict["cases"]]) == ("blocked", ["c3"])
    assert_no_fault_is_blamed(read_results([project.path / verdict["saved"]]))
    assert_no_key(tmp_path, evaluated, saved, *gates)


def test_a_reviser_waits_out_a_rate_limit(tmp_path, server):
    server.script(Raw(429, {}), Say("Hi"))
    with open_store(tmp_path, Job("test")) as store:
        model = StoredModel(connect(MODELS[0], Settings(retries=0)), store)
        assert model.complete(Request("", [UserMessage("Hello")])).text == "Hi"
