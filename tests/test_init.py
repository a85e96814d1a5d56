import csv
import io
import json
from pathlib import Path

import pytest

from ratchet import InputError
from ratchet._init.own import init_own
from ratchet._own import endpoint
from ratchet._own.function import Function
from ratchet.project import call_api
from support import shop
from support.model_server import Raw, Say
from support.project import Project
from support.reviser import append

MESSAGES = ["sum {{ 2+2 }}", "order {#12", "file://notes.txt", "package:a:b", "=1+1", " é\n"]
INSTRUCTIONS = "Be kind, {{ name }}.\r\n---\r\n```json\r\n{#a: {b}}\r\n```\r\n\r\n"
ASYNC_ECHO = """
import asyncio, json
loops = set()
async def answer(system_prompt, question):
    print("Thinking", end="")
    loops.add(asyncio.get_running_loop())
    assert len(loops) == 1
    return f"{question}|{json.dumps(system_prompt)}"
"""


def _evals(project):
    return Project(project.path / "evals")


def _files(project):
    return {path: path.read_bytes() for path in project.path.rglob("*") if path.is_file()}


def test_text_reaches_the_agent_unchanged_and_stays_text(project):
    sheet = io.StringIO()
    csv.writer(sheet, quoting=csv.QUOTE_ALL).writerows(
        [("Message", "Expected"), *zip(MESSAGES, MESSAGES, strict=True)]
    )
    shop.set_up(project, ASYNC_ECHO, INSTRUCTIONS, sheet.getvalue(), "txt")

    evals = _evals(project)
    done = evals.promptfoo("eval", "-j", "1", "--no-table", "-o", "out.json", "out.csv")

    assert done.returncode == 0, done.stdout
    rows = json.loads((evals.path / "out.json").read_text())["results"]["results"]
    wanted = [f"{message}|{json.dumps(INSTRUCTIONS)}" for message in MESSAGES]
    assert [row["response"]["output"] for row in rows] == wanted
    with (evals.path / "out.csv").open(newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)


def test_init_overwrites_nothing_and_writes_nothing_in_part(project):
    project.write("providers/columns.cjs", "mine")
    before = _files(project)
    refused = project.ratchet("init")
    assert (refused.returncode, _files(project)) == (2, before)
    assert "columns.cjs" in refused.stderr


def test_improve_writes_its_version_beside_the_prompt_that_production_reads(project, server):
    agent = "def answer(message, instructions): return instructions"
    cases = "message,expected\n" + "".join(f"Question {n},goodbye\n" for n in range(30))
    shop.set_up(project, agent, cases=cases)
    server.script(Say(append("End each reply with a goodbye.")))

    report = _evals(project).report("improve", "--reviser", "openai:gpt-6.1-sol", "-j", "1")

    assert report["version"] == "../shop/support.r1.md"
    assert "goodbye" in (project.path / "shop/support.r1.md").read_text()
    assert (project.path / "shop/support.md").read_text() == shop.PROMPT


@pytest.mark.parametrize(
    ("path", "verdict"), [("'shop/support.md'", "blocked"), ("'/' + {absolute!r}", "inconclusive")]
)
def test_an_agent_that_reads_its_own_prompt_is_gated_only_on_its_own_copy(project, path, verdict):
    path = path.format(absolute=str(project.path / "shop/support.md")[1:])
    shop.set_up(project, f"def answer(message): return open({path}).read()")
    shop.commit(project)
    project.write("shop/support.md", "Delivery is free.")

    done = _evals(project).ratchet("gate", "--base-ref", "main", "--no-blame", "--json")

    assert json.loads(done.stdout)["verdict"] == verdict
    assert ("never opened this copy" in done.stdout) == (verdict == "inconclusive")


@pytest.mark.parametrize(
    ("parameters", "given", "wanted"),
    [
        ("text, instructions", {"q": "Hi"}, {"text": "Hi", "instructions": "I"}),
        ("prompt, message, /", {"q": "Hi"}, {"prompt": "I", "message": "Hi"}),
        ("prompt", {"q": "Hi"}, {"prompt": "Hi"}),
        ("said, tier=0", {"Tier": 2, "input": "Hi", "owner": "x"}, {"said": "Hi", "tier": 2}),
        ("case, system", {"a": 1, "b": 2}, {"case": {"a": 1, "b": 2}, "system": "I"}),
        ("message, **more", {"message": "Hi", "b": 2}, {"message": "Hi", "more": {"b": 2}}),
    ],
)
def test_parameters_are_filled_by_name(project, monkeypatch, parameters, given, wanted):
    monkeypatch.syspath_prepend(project.path)
    module = f"agent_{abs(hash(parameters))}"
    project.write(f"{module}.py", f"def answer({parameters}): return locals()")
    assert Function.load(f"{module}:answer", project.path)(given, "I") == wanted


@pytest.mark.parametrize(
    ("agent", "instructions", "cases", "cause"),
    [
        ("absent.module:f", "a.md", "a.csv", "Cannot import absent.module:f"),
        ("agent.py:f", "a.md", "a.csv", "Use package.module:function"),
        ("os.path:samefile", "a.md", "a.csv", "needs `f2`"),
        ("http://127.0.0.1/?api_key=abc", "a.md", "a.csv", "holds a secret"),
        ("os.path:basename", "absent.md", "a.csv", "Cannot read absent.md"),
        ("os.path:basename", "a.csv", "a.csv", "does not read a.csv as text"),
        ("os.path:basename", "a.md", "a.yaml", "No case in a.yaml has a check"),
    ],
)
def test_bad_input_is_refused(project, monkeypatch, agent, instructions, cases, cause):
    monkeypatch.chdir(project.path)
    monkeypatch.syspath_prepend(project.path)
    for name, text in {"a.md": "Hi", "a.csv": shop.CASES, "a.yaml": "- {q: Hi}"}.items():
        project.write(name, text)
    with pytest.raises(InputError, match=cause):
        init_own(Path("evals"), agent, Path(instructions), Path(cases))
    assert not Path("evals").exists()


def test_an_agent_behind_a_url(project, server):
    server.script(Raw(200, {"reply": "Free, for 30 days.", "cost": 0.5}))
    shop.set_up(project, prompt=INSTRUCTIONS, target=f"http://127.0.0.1:{server.server_port}/a")

    rows = _evals(project).evaluate("-j", "1", **{endpoint.TOKEN: "a-token"})

    assert [(row["success"], row["cost"]) for row in rows] == [(True, 0.5)] * 2
    assert server.requests[0] == {"message": "Returns until when?", "instructions": INSTRUCTIONS}
    assert server.headers[0]["Authorization"] == "Bearer a-token"


@pytest.mark.parametrize(
    ("answer", "wanted"),
    [
        (Raw(200, "Plain"), {"output": "Plain"}),
        (Raw(200, {"queue": "billing"}), {"output": {"queue": "billing"}}),
        (Raw(200, {"error": "Busy"}), {"error": "URL answered with an error: Busy."}),
        (Raw(500, "Down"), {"error": "URL answered 500: Down."}),
        (Raw(302, "Moved", {"location": "/other"}), {"error": "URL answered 302: Moved."}),
    ],
)
def test_what_a_url_answers(project, server, answer, wanted):
    server.script(answer)
    project.write("a.md", "Hi")
    url = f"http://127.0.0.1:{server.server_port}/"
    options = {"config": {"agent": url, "root": ".", "instructions": "a.md"}}
    context = {"prompt": {"raw": "Hi"}, "test": {"metadata": {"input": {"q": "Hello"}}}}

    response = json.dumps(call_api(project.path, "", options, context)).replace(url, "URL")

    assert json.loads(response).items() >= wanted.items()


def test_the_studies_can_start_from_their_baselines(project):
    files = project.report("init", "--baselines")["files"]
    versions = [name for name in files if "/instructions/" in name or "history" in name]
    agents = ("connect4", "refund", "retail", "tictactoe")
    assert versions == [f"agents/{agent}/instructions/baseline.md" for agent in agents]
