"""The Agents API: the real SDK, against a loopback server built from the SDK's own types."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from openai.types.beta import AgentSession, AgentSessionMessage
from openai.types.beta.agents.session_create_params import SessionCreateParamsNonStreaming
from openai.types.beta.agents.sessions import Turn
from openai.types.beta.agents.sessions.event_create_params import EventCreateParams
from pydantic import TypeAdapter

from ratchet import Conversation, Episode, ModelError, Settings, Transcript, Usage, connect
from ratchet._errors import ModelUnavailableError
from ratchet._models import openai_agents
from ratchet._promptfoo.provider import failure
from ratchet._results.errors import fault_of
from support.retail import approve, case, do, failures, play, read, refund, report
from support.reviser import a_case

NAME = "openai:agents-api:gpt-6.1-sol"
AGENT = {
    "id": "agent_1",
    "model": "gpt-6.1-sol",
    "multi_agent": {"enabled": False},
    "reasoning": {},
    "service_tier": "auto",
    "text": {"format": {"type": "text"}, "verbosity": "low"},
    "tools": [],
}
TURN_USAGE = {
    "input_tokens": 1000,
    "input_tokens_details": {"cached_tokens": 400},
    "output_tokens": 100,
    "output_tokens_details": {"reasoning_tokens": 20},
    "total_tokens": 1100,
}


def typed(kind, **fields):
    return kind.model_validate(fields).to_dict(mode="json")


class Service:
    """One session. Like the real one, it acts on input only some polls after accepting it."""

    def __init__(self):
        self.script, self.inputs, self.turns, self.items, self.actions = [], [], [], [], []
        self.estimate, self.expiry = None, True
        self.status, self.lag, self.usage_at, self.usage_lag = "idle", None, 0, 0

    def post(self, path, body):
        kind = EventCreateParams if path.endswith("events") else SessionCreateParamsNonStreaming
        checked = TypeAdapter(kind).validate_python(body, extra="forbid")
        self.inputs += checked.get("events", [body])
        self.lag = 2
        return self.session()

    def get(self, path):
        if path.endswith("/items"):
            return {"data": self.items[::-1], "has_more": False}
        if "/turns" in path:
            usage = TURN_USAGE if time.monotonic() >= self.usage_at else None
            turns = [typed(Turn, **turn, usage=usage) for turn in self.turns[::-1]]
            return {"data": turns[:1], "has_more": False} if path.endswith("turns") else turns[0]
        if self.lag is not None and self.script:
            self.lag = self.lag - 1 if self.lag else self.advance()
        return self.session()

    def advance(self):
        if self.status == "idle":
            ids = {"id": f"turn_{len(self.turns)}", "agent_id": "agent_1", "session_id": "s"}
            self.turns.append(ids | {"created_at": 1, "object": "agent.session.turn"})
        turn, move = self.turns[-1], self.script.pop(0)
        self.actions, self.status, turn["status"] = [], "idle", "completed"
        self.usage_at = time.monotonic() + self.usage_lag
        if isinstance(move, list):
            self.status, turn["status"] = "requires_action", "waiting"
            self.actions = [
                {"type": "function_call", "turn_id": turn["id"], "name": name, "arguments": given}
                | {"call_id": f"call_{len(self.script)}_{index}"}
                for index, (name, given) in enumerate(move)
            ]
        elif isinstance(move, str):
            turn.update(status="failed", error={"code": move, "message": "It went wrong"})
        else:
            for phase, text in (("commentary", "One moment."), ("final_answer", json.dumps(move))):
                said = {"content": [{"type": "output_text", "text": text}], "phase": phase}
                about = {"role": "assistant", "status": "completed", "type": "message"}
                self.items.append(typed(AgentSessionMessage, **said, **about, turn_id=turn["id"]))

    def session(self):
        return typed(
            AgentSession,
            id="s",
            object="agent.session",
            agent=AGENT,
            created_at=1,
            last_active_at=1,
            environment={"type": "none"},
            metadata={},
            vault_ids=[],
            spend_control={},
            usage=self.estimate,
            status=self.status,
            required_actions=self.actions,
        )


@pytest.fixture
def service(monkeypatch):
    state = Service()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(state.get(self.path.partition("?")[0]))

        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            if "expires_after" in body and not state.expiry:
                self.answer({"error": {"message": "Unknown", "param": "expires_after"}}, 400)
            else:
                self.answer(state.post(self.path, body))

        def answer(self, body, status=200):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        monkeypatch.setattr(openai_agents, "POLL_SECONDS", 0.001)
        connect.cache_clear()
        yield state
        server.shutdown()


def test_a_retail_case_runs_with_its_tools_and_approvals_answered_here(service):
    test = case("ambiguous-item-0")
    service.script = [
        [read("CUS-1"), do("fly", "LINE-1")],
        report("Which jacket?", status="waiting"),
        [approve("refund", "LINE-2", 14000)],
        [refund("LINE-2", ("PAY-2", 14000))],
        report("You get $140 back.", ("LINE-2", "refunded", 14000)),
    ]
    saved = play(test, connect(NAME, Settings(effort="low")))

    assert failures(test, saved) == {}
    created, found, unknown, answer, *_ = service.inputs
    assert created["environment"] == {"type": "none"}
    assert created["agent"]["reasoning"] == {"effort": "low"}
    assert (found["success"], unknown["success"]) == (True, False)
    assert answer["type"] == "agent.session.input.message"
    run = Transcript.from_json(saved)
    assert run.usage == Usage(input=1200, cache_read=800, output=200)
    assert run.cost == pytest.approx((1200 * 2 + 800 * 0.1 + 200 * 10) / 1e6)
    assert run.cost_margin == pytest.approx(1200 * (2.5 - 2) / 1e6)


def say(settings=None):
    episode = Episode(connect(NAME, settings), "Help.")
    return Conversation(episode).say("Hello"), Transcript("", NAME, {}, episode.steps)


def test_late_usage_is_waited_for_off_the_clock(service):
    service.script, service.usage_lag = [{}], 1
    began = time.monotonic()
    _, run = say()
    assert run.usage.total == 1100
    assert run.seconds < time.monotonic() - began - 0.5


def test_usage_that_never_comes_is_unknown(service, monkeypatch):
    monkeypatch.setattr(openai_agents, "USAGE_SECONDS", 0.05)
    service.script, service.usage_lag = [{}], 600
    answer, run = say()
    assert (answer.ending, run.usage, run.cost) == ("answered", None, None)


def test_a_total_that_falls_does_not_spoil_the_run(service):
    service.script, service.estimate = [[read("A")], {}], TURN_USAGE | {"output_tokens": 150}
    answer, run = say()
    assert (answer.ending, run.usage.output) == ("answered", 150)


@pytest.mark.parametrize(
    ("code", "ending"),
    [
        ("max_output_tokens", "cut_off"),
        ("context_length_exceeded", "cut_off"),
        ("misalignment_policy_violation", "refused"),
    ],
)
def test_a_turn_that_is_too_long_or_is_blocked_is_graded(service, code, ending):
    service.script = [code]
    assert say()[0].ending == ending


def test_a_session_starts_without_an_expiry_where_none_is_offered(service):
    service.script, service.expiry = [{}], False
    assert say()[0].ending == "answered"
    assert "expires_after" not in service.inputs[0]


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("rate_limit_exceeded", ModelError),
        ("server_error", ModelError),
        ("credit_balance_exhausted", ModelUnavailableError),
        ("project_spend_limit_exceeded", ModelUnavailableError),
        ("authentication_error", ModelUnavailableError),
    ],
)
def test_a_failed_turn_is_an_outage(service, code, kind):
    service.script = [code]
    with pytest.raises(ModelError, match="It went wrong") as caught:
        say()
    assert type(caught.value) is kind
    row = failure(caught.value, getattr(caught.value, "status", None))
    assert fault_of({"error": row["error"], "response": row}, [], a_case("c")).whose == "outside"


def test_a_turn_that_never_ends_is_cancelled(service):
    with pytest.raises(ModelError, match="timed out"):
        say(Settings(timeout=1))
    assert service.inputs[-1] == {"type": "agent.session.input.cancel"}


def test_what_a_failed_turn_used_is_on_record(service):
    service.script, service.estimate = ["server_error"], TURN_USAGE
    episode = Episode(connect(NAME), "Help.")
    with pytest.raises(ModelError):
        Conversation(episode).say("Hello")
    assert episode.steps[-1].usage.total == 1100
    assert episode.steps[-1].cost > 0
