import json
from dataclasses import replace

import pytest

from ratchet import graded_by
from ratchet._check.estimate import estimate
from ratchet._models.interface import Usage
from ratchet._models.prices import price
from ratchet._promptfoo.install import entrypoint
from support import shop
from support.model_server import MODELS
from support.project import ROOT
from support.reviser import a_case, a_run

SAYS = [{"type": "contains", "value": "30 days"}]
ASKS = """import openai
ask = lambda text: openai.OpenAI().responses.create(model="m", input=text).output_text
"""
NOISY = "<b>@team `x` \x1b[2J"


def _check(project, *arguments, **variables):
    done = project.ratchet("check", *arguments, "--json", **variables)
    report = json.loads(done.stdout)
    problems = [found for found in report["findings"] if found["level"] == "problem"]
    assert done.returncode == (2 if problems else 0)
    return report


def _of(report, kind, field="message"):
    return [found[field] for found in report["findings"] if found["kind"] == kind]


def _case(name, message, checks=SAYS, **metadata):
    return {"vars": {"message": message}, "assert": checks, "metadata": {"id": name, **metadata}}


def test_each_fault_of_an_existing_project_is_found_without_a_call(project, server):
    url = f"http://127.0.0.1:{server.server_port}"
    project.write("a.md", "Help {{ tier }} customers. {# Be kind. #} {{message}}")
    project.write("b.txt", "One {{message}}\n---\nTwo {{message}}")
    project.write("deaf.py", f"{ASKS}def call_api(prompt, *_): return {{'output': ask('Hi')}}")
    project.write("fine.py", "def call_api(prompt, options, context): return context['prompt']")
    tests = [
        _case("sound", "Returns?"),
        {"vars": {"message": "Oops", "assert": SAYS[0]}, "metadata": {"id": "indented"}},
        _case("first", "Where is it?"),
        _case("again", "where  is it", split="holdout"),
        _case("silent", "Secret?", [{"type": "not-contains", "value": "password"}]),
        _case("sorry", "Broken", [{"type": "icontains", "value": "sorry"}]),
        _case("crash", "JSON", [{"type": "javascript", "value": "JSON.parse(output).ok"}]),
        _case("broken", "Code", [{"type": "javascript", "value": "nothing.here"}]),
        _case("judged", "Tone", [{"type": "llm-rubric", "value": "Kind", "provider": "openai:x"}]),
    ]
    providers = [
        *("file://deaf.py", "file://fine.py", "anthropic:messages:claude-haiku-4-5"),
        {"id": url, "config": {"method": "POST", "body": {"q": "{{message}}"}}},
    ]
    prompts = ["file://a.md", "file://b.txt", "file://absent/*.md"]
    project.write(
        "promptfooconfig.yaml", {"prompts": prompts, "providers": providers, "tests": tests}
    )

    report = _check(project, ANTHROPIC_API_KEY="")

    assert server.requests == []
    assert _of(report, "no-checks", "cases") == [["indented"]]
    assert _of(report, "duplicates", "cases") == [["first = again"]]
    assert _of(report, "holdout", "cases") == [["first = again"]]
    assert _of(report, "do-nothing", "cases") == [["silent", "sorry"], ["broken"]]
    assert _of(report, "keys") == ["The config needs ANTHROPIC_API_KEY."]
    lost = _of(report, "instructions")
    causes = ["{{tier}}", "lacks {{prompt}}", "absent/*.md", "{#", "`---`"]
    causes += [f"{p} did not reach the model of python:deaf.py" for p in ("a.md", ":1", ":2")]
    assert [sum(cause in message for message in lost) for cause in causes] == [1] * len(lost)
    assert "judged" in report["notes"][0]
    assert report["eval_runs"] == 4 * 4 * 9
    assert sum(each["eval_cost"] is not None for each in report["estimates"]) == 4


def test_an_own_agent_that_drops_its_instructions_is_named_in_plain_text(project):
    agent = f"{ASKS}def answer(message, instructions): return instructions and ask(message)"
    shop.set_up(project, agent, cases=shop.CASES + f"{NOISY},Hi,\ncopy,Delivery costs?,free\n")

    done = project.ratchet("check", "-c", "evals/promptfooconfig.yaml")

    assert done.returncode == 2
    assert "shop/support.md did not reach the model" in done.stdout
    assert "OPENAI_API_KEY is not set" in done.stdout
    assert "delivery = copy" in done.stdout
    assert "Cases: <b>@team `x` \\x1b[2J" in done.stdout


def test_the_bundled_suite_is_sound_until_a_grader_is_weakened(suite):
    suite.keep_only()
    weak = "from ratchet import Check\ndef decision(*_): return [Check('amount', True)]"
    suite.write("assertions/refund_checks.py", weak)

    report = _check(suite, "--model", "openai:gpt-6.1-sol")

    assert {found["kind"] for found in report["findings"]} == {"keys", "do-nothing"}
    [passed] = _of(report, "do-nothing", "cases")
    assert {name.partition("/")[0] for name in passed} == {"refund"}
    assert "OPENAI_API_KEY" in _of(report, "keys", "fix")[0]


@pytest.fixture
def lenient(project):
    """The config of an agent that is made in a helper, and whose grader passes anything."""
    project.write("assertions/bridge.cjs", (ROOT / "assertions/bridge.cjs").read_text())
    project.write("assertions/any.py", "from ratchet import *\nok = lambda *_: [Check('a', True)]")
    project.write(
        "agent.py",
        "from ratchet import *\n"
        "make = lambda: Provider(lambda e, given: Outcome(Conversation(e).say(given).value))\n"
        "call_api = make()\n",
    )
    tests = [_case("a", "Hi", [graded_by("any:ok")], input="Hi")]
    return {"prompts": ["Help."], "providers": ["file://agent.py"], "tests": tests}


def test_an_agent_on_ratchet_is_known_however_it_is_made(project, server, lenient):
    project.write("promptfooconfig.yaml", lenient)
    report = _check(project, RATCHET_MODEL=MODELS[0])
    assert [(found["level"], found["cases"]) for found in report["findings"]] == [
        ("problem", ["a"])
    ]
    assert server.requests == []


@pytest.mark.parametrize(
    "setting",
    [{"defaultTest": {"provider": "openai:chat:m"}}, {"commandLineOptions": {"envPath": "my.env"}}],
)
def test_no_setting_leads_the_check_to_a_real_model(project, server, lenient, setting):
    project.write("my.env", f"RATCHET_MODEL={MODELS[0]}")
    project.write("promptfooconfig.yaml", lenient | setting)
    assert "may name a real model" in _check(project)["notes"][0]
    assert server.requests == []


def test_a_decorator_may_be_what_uses_the_prompt(project):
    decorator = "sent = lambda _: lambda prompt, *rest: {'output': prompt}\n"
    project.write("agent.py", f"{decorator}@sent\ndef call_api(prompt, options, context): pass")
    config = {"prompts": ["Hi"], "providers": ["file://agent.py"], "tests": [_case("a", "Hi")]}
    project.write("promptfooconfig.yaml", config)
    assert _check(project)["findings"] == []


def test_a_provider_that_does_not_load(project):
    project.write("broken.py", "import absent_library")
    config = {"prompts": ["Hi"], "providers": ["file://broken.py"], "tests": [_case("a", "Hi")]}
    project.write("promptfooconfig.yaml", config)
    assert "No module named 'absent_library'" in _of(_check(project), "install")[0]


def test_a_broken_promptfoo(project, tmp_path):
    script = tmp_path / "cache" / entrypoint().relative_to(entrypoint().parents[5])
    script.parent.mkdir(parents=True)
    script.write_text("require('./lost.js')")
    project.write("promptfooconfig.yaml", {})
    report = _check(project, RATCHET_CACHE_DIR=str(tmp_path / "cache"))
    assert _of(report, "install", "fix")[0].startswith(f"Delete {script.parents[4]}")


def test_the_estimate_prefers_what_was_measured():
    cases = [a_case(str(number)) for number in range(40)]
    usage = Usage(input=5_000, output=900)
    run = a_run(cases[0], usage=usage)

    def of(model, *saved):
        return estimate("v", run.column, cases, model, saved)

    paid = of(None, replace(run, cost=0.01), replace(run, cost=0.03))
    assert (paid.eval_cost, paid.gate_runs) == (pytest.approx(0.8), (80, 560))
    assert paid.gate_cost == pytest.approx((1.6, 11.2))
    assert of("openai:gpt-6.1-sol", run).run_cost == price("openai", "gpt-6.1-sol", usage)
    assert 0 < of("openai:gpt-6.1-sol").run_cost < price("openai", "gpt-6.1-sol", usage)
    assert of("ollama:small", run).run_cost is of("openai:no-such-model").run_cost is None
