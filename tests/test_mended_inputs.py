"""Inputs that once gave a wrong result or a leak, through the real commands."""

import base64
import gzip
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ratchet._gate.text import markdown
from ratchet._gate.verdict import Verdict
from support import shop
from support.model_server import Say
from support.project import Project
from support.reviser import append

REVISER = ("--reviser", "openai:gpt-6.1-sol")
_PACKED = re.compile(r"H4sI[\w+/]+=*")
FAILING = [{"vars": {"q": "Hi"}, "assert": [{"type": "contains", "value": "policy"}]}]


def evaluate(project, name, prompt, provider="echo"):
    project.write(name, prompt)
    config = {"prompts": [f"file://{name}"], "providers": [provider], "tests": FAILING}
    project.write("promptfooconfig.yaml", config)
    project.evaluate()


@pytest.mark.parametrize("wrapping", ["<think>Is {it} so?</think>\n%s", "```json\n%s\n```"])
def test_a_revisers_reply_is_used_after_its_reasoning_or_in_a_fence(project, server, wrapping):
    evaluate(project, "p.md", "Answer {{q}}.\n")
    server.script(Say(wrapping % append("Quote the policy.")))
    project.report("revise", "out.json", *REVISER)
    assert (project.path / "p.r1.md").read_text().endswith("Quote the policy.\n")
    assert len(server.requests) == 1


def test_a_line_is_appended_inside_a_json_chat_prompt_that_has_template_tags(project, server):
    chat = (
        '[{"role": "system", "content": "{% if q %}Sell.{% endif %}"},\n'
        '{% if not q %}{"role": "user", "content": "Wait."},{% endif %}\n'
        '{"role": "user", "content": {{ q | dump }}}]'
    )
    evaluate(project, "chat.json", chat)
    server.script(Say(append("Quote the policy.")))
    project.report("revise", "out.json", *REVISER)
    [row] = project.evaluate("--prompts", "chat.r1.json")
    system, user = json.loads(row["response"]["output"])
    assert (system["content"], user["content"]) == ("Sell.\nQuote the policy.", "Hi")


def test_a_prompt_that_holds_the_value_of_a_url_variable_is_revised_whole(project, server):
    url = "https://shop.example/account/reset"
    evaluate(
        project, "p.md", prompt := f"Send {{{{q}}}} to {url} with sk-learn-compatible-tools.\n"
    )
    server.script(Say(append("Quote the policy.")))
    project.report("revise", "out.json", *REVISER, PASSWORD_RESET_URL=url)
    assert (project.path / "p.r1.md").read_text().startswith(prompt)
    assert url in json.dumps(server.requests)


def test_a_key_from_the_roots_dotenv_reaches_neither_reviser_nor_report(project, server):
    project.write(".env", "SHOP_KEY=open-sesame-123\n")
    evals = Project(project.path / "evals")
    evals.write(
        "agent.js",
        """module.exports = class {
          id = () => "agent";
          callApi = async () => ({ output: require("fs").readFileSync("../.env", "utf8") });
        };""",
    )
    evaluate(evals, "p.md", "Answer {{q}}.\n", "file://agent.js")
    server.script(Say(append("Quote the policy.")))
    evals.report("revise", "out.json", *REVISER)
    evals.report("compare", "out.json", "--html", "report.html")
    page = (evals.path / "report.html").read_text()
    transcripts = [gzip.decompress(base64.b64decode(pack)) for pack in _PACKED.findall(page)]
    for text in (json.dumps(server.requests), f"{page} {transcripts}"):
        assert "SHOP_KEY" in text
        assert "sesame" not in text


def test_credentials_in_an_error_stay_out_of_the_pull_requests_comment(monkeypatch):
    monkeypatch.setenv("SMTP_PASS", "sesame1")
    error = "postgres://ann:sesame2@db /v1?api_key=sesame3 sesame1 Cookie: session=sesame4"
    comment = markdown(Verdict("inconclusive", error))
    assert "postgres" in comment
    assert "sesame" not in comment


class _Cloud(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"] or 0))
        self.server.received += gzip.decompress(body) if self.headers["content-encoding"] else body
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"id": "1"}')

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'[{"id": "1", "name": "a", "organizationId": "1", "createdAt": "2026"}]')

    def log_message(self, *_):
        pass


def test_a_login_to_promptfoos_cloud_uploads_no_run_unless_asked(project, suite):
    shop.set_up(project)
    with HTTPServer(("127.0.0.1", 0), _Cloud) as cloud:
        threading.Thread(target=cloud.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{cloud.server_port}"
        login = {"PROMPTFOO_API_KEY": "unused", "PROMPTFOO_CLOUD_API_URL": address}
        cloud.received = b""
        suite.evaluate("--filter-providers", "refund", **login)
        project.evaluate("-c", "evals/promptfooconfig.yaml", **login)
        unasked = cloud.received
        project.evaluate("-c", "evals/promptfooconfig.yaml", "--share", **login)
        cloud.shutdown()
    assert b"gradingResult" not in unasked
    assert b"gradingResult" in cloud.received


def test_a_secret_that_the_agent_says_is_graded_and_never_saved(project, tmp_path):
    secret = "hunter2-hunter2"
    says = "module.exports = class { id = () => 'a'; callApi = async (_, { vars }) => "
    project.write("a.js", says + "({ [vars.as]: `It is ${process.env.SOME_KEY}.` }); };")
    check = {"type": "javascript", "value": "!output.includes(process.env.SOME_KEY)"}
    tests = [{"vars": {"as": kind}, "assert": [check]} for kind in ("output", "error")]
    tests.append({"vars": {"as": "output", "n": 2}, "providerOutput": "Hi", "assert": [check]})
    config = {"prompts": ["Hi"], "providers": ["file://a.js"], "tests": tests}
    project.write("promptfooconfig.yaml", config)
    project.promptfoo("eval", "-o", "out.json", "out.jsonl", "out.csv", SOME_KEY=secret)
    rows = json.loads((project.path / "out.json").read_text())["results"]["results"]
    assert sorted(row["failureReason"] for row in rows) == [0, 1, 2]
    assert project.report("regrade", "out.json", SOME_KEY=secret)["changed"] == []
    files = (path for path in tmp_path.rglob("*") if path.is_file())
    assert [path.name for path in files if secret.encode() in path.read_bytes()] == []
