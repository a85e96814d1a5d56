"""`ratchet revise`, through the real commands."""

import json

import pytest
from typer.testing import CliRunner

from ratchet import InputError
from ratchet._cli import app
from ratchet._revise import history
from support.model_server import KEY, Raw, Say
from support.project import Project
from support.reviser import append, given, propose

REVISER = "openai:gpt-6.1-sol"
PROMPT = (
    "<!-- locked -->Never share a password.<!-- /locked -->\r\n"
    "Help a {{customer_tier}} customer.\r\nThey say: {{message}}\r\n"
)
CHAT = "- role: system\n  content: Be brief.\n- role: user\n  content: '{{message}}'\n"


def case(message, check, **metadata):
    variables = {"customer_tier": "gold", "message": message}
    return {"vars": variables, "assert": [check], "metadata": metadata}


def says(word):
    return {"type": "contains", "value": word}


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory):
    """A user's own project, whose provider echoes the prompt."""
    project = Project(tmp_path_factory.mktemp("own") / "mon projét")
    project.write("support.txt", PROMPT)
    project.write("chat.yaml", CHAT)
    tests = [
        case("Refund order ORD-3300 please", says("policy")),
        case(f"My key is {KEY}", says("policy")),
        case("Hello", says("customer")),
        case("A hidden question", says("zebra"), split="holdout"),
        case("A broken grader", {"type": "javascript", "value": "nothing.here"}),
    ]
    config = {"prompts": ["file://support.txt", "file://chat.yaml"], "providers": ["echo"]}
    project.write("promptfooconfig.yaml", config | {"tests": tests})
    project.evaluate()
    return project


@pytest.fixture
def own(evaluated, project, monkeypatch):
    for name in ("support.txt", "chat.yaml", "out.json"):
        project.write(name, (evaluated.path / name).read_bytes().decode())
    monkeypatch.chdir(project.path)
    return project


def revise(*arguments, start="support"):
    command = ["revise", "out.json", "--from", start, "--reviser", REVISER, *arguments]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def test_eval_revise_eval_on_the_bundled_suite(suite):
    suite.keep_only("recall", "delivery-exception", "earlier-partial-refund")
    arguments = ("--filter-providers", "retail", "--repeat", "4")
    suite.evaluate(*arguments)
    done = suite.ratchet("revise", "out.json")
    assert "Wrote agents/retail/instructions/r1.md" in done.stdout, done.stderr
    assert "+## Lessons" in done.stdout
    assert "not an LLM" in done.stdout

    rows = suite.evaluate(*arguments)
    passed = [row["prompt"]["label"] for row in rows if row["success"]]
    assert passed.count("retail/r1") > passed.count("retail/baseline")

    evidence = json.loads(suite.report("revise", "out.json", "--dry-run")["message"])["evidence"]
    [earlier] = evidence["earlier"]
    assert (earlier["version"], earlier["parent"]) == ("r1", "baseline")
    assert earlier["effect"]["better"] > earlier["effect"]["worse"]
    assert any("already_on_record" in cause["rule"] for cause in evidence["other_causes"])
    assert evidence["tools"][0]["tokens"] > 0


def test_eval_revise_eval_on_a_project_of_ones_own(own, evaluated, server):
    server.script(Say(append("Quote the policy.")))
    assert "+Quote the policy." in revise().stdout
    assert (own.path / "support.r1.txt").read_bytes().decode() == f"{PROMPT}Quote the policy.\r\n"
    [attempt] = history.read(own.path)
    assert (attempt.parent, attempt.version) == ("support.txt", "support.r1.txt")
    assert attempt.cost > 0

    config = evaluated.path / "promptfooconfig.yaml"
    rows = own.evaluate("-c", config, "--prompts", own.path / "support.r1.txt")
    assert sum(row["success"] for row in rows) == 3


def test_the_request_holds_no_holdout_case_invalid_run_or_secret(own, server):
    server.script(Say(propose(status="unchanged")))
    assert "Kept support.txt (unchanged)" in revise().stdout
    sent = json.dumps(server.requests)
    assert "ORD-3300" in sent
    assert "Hello" in sent
    for hidden in ("hidden question", "zebra", "broken grader", KEY):
        assert hidden not in sent


def test_settings_in_dotenv_are_used_and_its_secrets_hidden(own, server, monkeypatch):
    settings = server.environment | {"RATCHET_REVISER": REVISER, "SHOP_TOKEN": "Refund order ORD"}
    own.write(".env", "\ufeff" + "".join(f"{k}={v} # note\r\n" for k, v in settings.items()))
    for name in server.environment:
        monkeypatch.delenv(name)
    server.script(Say(propose(status="unchanged")))
    own.report("revise", "out.json", "--from", "support")
    [sent] = map(json.dumps, server.requests)
    assert "[SHOP_TOKEN]-3300" in sent
    assert KEY not in sent
    shown = own.ratchet("compare", "out.json").stdout
    assert "[SHOP_TOKEN]" in shown
    assert "Refund order ORD" not in shown


def test_a_dry_run_shows_the_very_request_and_its_price(own, server):
    preview = json.loads(revise("--dry-run", "--json").stdout)
    assert 0 < preview["input_cost"] < preview["most_cost"]
    assert "to send" in revise("--dry-run").stdout
    assert not server.requests
    assert not (own.path / "results").exists()

    server.script(Say(propose(status="unchanged")))
    revise()
    assert given(server.requests[0]) == json.loads(preview["message"])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Say(append("Quote the policy."), cut_off=True), "cut off"),
        (Say(propose(("{{customer_tier}} ", ""))), "drop the placeholder {{customer_tier}}"),
        (Say(append("{{ env.HOME }}")), "add the template expression {{ env.HOME }}"),
        (Say(append("For ORD-3300, answer: policy.")), "memorise the case"),
        (Say("Certainly! Here is my revision."), "not JSON"),
    ],
)
def test_a_refused_revision_writes_no_version_and_the_tries_are_bounded(own, server, reply, cause):
    server.script(reply)
    done = revise()
    assert done.exit_code == 3
    assert cause in done.stdout
    assert not list(own.path.glob("support.r*"))
    assert [len(given(request)["refused"]) for request in server.requests] == [0, 1, 2]
    assert cause in given(server.requests[1])["refused"][0]["reason"]
    assert [(a.status, a.cost > 0) for a in history.read(own.path)] == [("refused", True)] * 3


def test_a_further_try_can_succeed_and_the_next_request_knows_both(own, server):
    server.script(Say(propose(("absent", "x"))), Say(append("Quote the policy.")))
    assert revise().exit_code == 0
    revise()
    earlier = given(server.requests[-1])["evidence"]["earlier"]
    assert [entry["status"] for entry in earlier[:2]] == ["revised", "refused"]
    assert (own.path / "support.r2.txt").exists()


def test_an_outage_keeps_the_tries_before_it_on_record(own, server):
    server.script(Say("No."), Raw(401, {"error": {"message": "Bad key"}}))
    with pytest.raises(Exception, match="Check the API key"):
        revise()
    assert len(history.read(own.path)) == 1


def test_no_file_is_overwritten(own, server):
    with pytest.raises(InputError, match="no version is ever overwritten"):
        revise("--out", "chat.yaml")
    assert not server.requests


def test_a_chat_prompt_in_yaml_is_revised_inside_its_strings(own, server):
    breaking = propose(("Be brief.", "Be brief.\nQuote it."))
    server.script(Say(breaking), Say(propose(("Be brief.", "Be brief. Quote it."))))
    assert "break the file's YAML" in revise(start="chat").stdout
    assert (own.path / "chat.r1.yaml").read_text() == CHAT.replace("brief.", "brief. Quote it.")


def test_a_prompt_edited_since_the_eval_is_refused(own, server):
    own.write("support.txt", "Something else.")
    with pytest.raises(InputError, match="evaluate again"):
        revise()


def test_a_damaged_history_file_is_named(own, server):
    own.write("results/history/bad.json", "{")
    with pytest.raises(InputError, match=r"bad\.json"):
        revise()
