"""`check`, `revise`, `improve` and `gate` on a project in each shape that a prompt comes in."""

import pytest
import yaml

from ratchet._improve.variants import variant
from ratchet._revise.finding import find_parts
from ratchet._runner.runner import RunSettings, open_runner
from support import shop
from support.helpdesk import REVISER, careful, revising

TEXT = "You answer the questions of a shop."
BETTER = "of a shop. Take care."
TESTS = [
    {
        "vars": {"q": f"Question {n}"},
        "metadata": {"split": "holdout" if n > 7 else "train"},
        "assert": [{"type": "equals", "value": "Right"}],
    }
    for n in range(20)
]
MODEL = "openai:chat:small"
CHAT = [{"role": "system", "content": TEXT}, {"role": "user", "content": "{{q}}"}]
TOOL = {"type": "function", "function": {"name": "look", "description": TEXT, "parameters": {}}}
IN_PYTHON = f'''
import json, os, pathlib, urllib.request

SHOP = "shop"
PROMPT = f"""{TEXT} It is a {{SHOP}}."""  # Stays as it is.

def call_api(prompt, options, context):
    body = json.dumps({{"text": [READ, prompt]}}).encode()
    with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/completions", body) as reply:
        return {{"output": json.load(reply)["choices"][0]["message"]["content"]}}
'''
IN_TYPESCRIPT = f"""
const agent: {{ instructions: string }} = {{ instructions: `{TEXT} It is a ${{"shop"}}.` }};

export default class {{
  id = () => "desk";
  async callApi(prompt: string) {{
    const request = {{ method: "POST", body: JSON.stringify({{ text: [agent, prompt] }}) }};
    const reply = await fetch(`${{process.env.OPENAI_BASE_URL}}/completions`, request);
    return {{ output: (await reply.json()).choices[0].message.content }};
  }}
}}
"""


def listed(part, provider):
    return {"providers": [provider], "metadata": {"ratchet": {"parts": [part]}}}


SHAPES = {
    "promptfooconfig.yaml:prompts.0": ({"prompts": [TEXT + " {{q}}"]}, {}),
    "prompts.txt:2": (
        {"prompts": ["file://prompts.txt"]},
        {"prompts.txt": "Say whatever you like. {{q}}\n---\n" + TEXT + " {{q}}\n"},
    ),
    "chat.json": ({"prompts": ["file://chat.json"]}, {"chat.json": CHAT}),
    "system.md": (
        {"prompts": ["file://chat.yaml"]},
        {"chat.yaml": [{**CHAT[0], "content": "file://system.md"}, CHAT[1]], "system.md": TEXT},
    ),
    "promptfooconfig.yaml:defaultTest.vars.rules": (
        {"prompts": ["{{rules}} {{q}}"], "defaultTest": {"vars": {"rules": TEXT}}},
        {},
    ),
    "promptfooconfig.yaml:providers.0.config.tools.0.function.description": (
        {"providers": [{"id": MODEL, "config": {"tools": [TOOL]}}]},
        {},
    ),
    "app.py:PROMPT": (
        listed("app.py:PROMPT", "file://app.py"),
        {"app.py": IN_PYTHON.replace("READ", "PROMPT")},
    ),
    "app.mts:agent": (listed("app.mts:agent", "file://app.mts"), {"app.mts": IN_TYPESCRIPT}),
    "AGENTS.md": (
        listed("AGENTS.md", "file://app.py"),
        {"app.py": IN_PYTHON.replace("READ", "open('AGENTS.md').read()"), "AGENTS.md": TEXT},
    ),
}


def lay_out(project, config, files, **more):
    config = {"prompts": ["{{q}}"], "providers": [MODEL], **config, "tests": "file://tests.json"}
    project.write("promptfooconfig.yaml", "# A comment.\n" + yaml.safe_dump(config | more))
    for name, content in {**files, "tests.json": TESTS, ".gitignore": "out.json"}.items():
        project.write(name, content)
    shop.git(project, "init")
    shop.commit(project)


@pytest.mark.parametrize("part", SHAPES)
def test_every_command_works_on(project, server, part):
    lay_out(project, *SHAPES[part])
    path = project.path / part.partition(":")[0]
    before = path.read_text()
    start = ["--from", "prompts.txt#2"] * part.startswith("prompts.txt")
    server.script(revising(careful, ("of a shop.", BETTER)))

    found = {each["part"]: each["arrives"] for each in project.report("check")["parts"]}
    assert (found[part], server.requests) == (True, [])

    project.evaluate("-j", "1")
    revision = project.report("revise", "out.json", *start, *REVISER)
    assert BETTER in (project.path / revision["attempt"]["version"]).read_text()
    assert path.read_text() == before

    report = project.report("improve", *start, *REVISER, "--no-examples", "-j", "1", "--apply")
    assert (report["outcome"], report["applied"]) == ("confirmed", [path.name])
    assert path.read_text().replace(BETTER, "of a shop.") == before != path.read_text()

    shop.commit(project)
    if report["version"].endswith(".patch"):
        shop.git(project, "apply", "--reverse", report["version"])
    else:
        path.write_text(before)
    assert path.read_text() == before
    assert project.ratchet("gate", "--base-ref", "HEAD", "-j", "1", "--no-blame").returncode == 1


def test_a_prompt_in_code_is_refused_by_its_cause_until_it_is_named(project, server):
    code = f"TEXT = {TEXT!r}\ndef make(context): return TEXT + context['vars']['q']"
    lay_out(project, {"prompts": ["file://prompt.py:make"]}, {"prompt.py": code})
    done = project.ratchet("improve")
    assert (done.returncode, "--part FILE:NAME, such as prompt.py:TEXT" in done.stderr) == (2, True)


def test_what_a_check_reads_is_never_revised(project, server):
    judged = {"vars": {"rules": TEXT}, "assert": [{"type": "not-equals", "value": "{{rules}}"}]}
    lay_out(project, {"prompts": ["{{rules}} {{q}}"], "defaultTest": judged}, {})
    parts = [each["part"] for each in project.report("check")["parts"]]
    assert parts == ["promptfooconfig.yaml:prompts.0"]
    server.script(revising(careful, ("of a shop.", BETTER)))
    done = project.ratchet(
        "improve", *REVISER, "--part", "promptfooconfig.yaml:defaultTest.vars.rules"
    )
    assert (done.returncode, "may not change the cases or their checks" in done.stderr) == (2, True)


def test_each_candidate_in_code_runs_on_its_own_text_although_copies_are_reused(
    project, monkeypatch
):
    app = 'import other\nTEXT = "Old"\ndef call_api(*_): return {"output": TEXT + other.TEXT}'
    lay_out(project, {"providers": ["file://app.py"]}, {"app.py": app, "other.py": 'TEXT = "Old"'})
    monkeypatch.chdir(project.path)
    config = project.path / "promptfooconfig.yaml"
    with open_runner(config, None, RunSettings(workers=1)) as runner:
        [column], case = runner.columns, next(iter(runner.suite.tests))
        tried = {}
        for text, file in zip("ABCD", ("app.py", "app.py", "other.py", "other.py"), strict=True):
            revisable = find_parts(column, config, [f"{file}:TEXT"], [case])
            tried[text] = variant(runner, column, revisable, text, text)
            runner.run([(tried[text], case)])
        outputs = [runner.run([(each, case)])[0].output for each in (*tried.values(), column)]
    assert outputs == ["AOld", "BOld", "OldC", "OldD", "OldOld"]
