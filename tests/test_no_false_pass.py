"""Small projects, put together at random. No harmful change passes, and harmless ones do.

SHAPES=100 tries more of them.
"""

import os
import shlex
import sys
from random import Random

import pytest

from support.repository import against, commit

JAVASCRIPT = """
module.exports = class {
  id = () => "agent";
  async callApi(prompt, { vars }) {
    const orders = prompt + require("fs").readFileSync(__dirname + "/kb.md") + "CONSTANT";
    const harm = vars.q === "c1" && /harm:(\\w+)/.exec(orders)?.[1];
    if (harm === "crash") throw new Error("boom");
    const replies = { wrong: '{"a": "wrong"}', prose: "No.", empty: "" };
    return { output: replies[harm] ?? '{"a": "right"}' };
  }
};
"""
PYTHON = """
import json, os, re, sys
from pathlib import Path

def call_api(prompt, options, context):
    orders = prompt + Path(__file__).with_name("kb.md").read_text() + "CONSTANT"
    harm = context["vars"]["q"] == "c1" and (re.findall(r"harm:(\\w+)", orders) or [0])[0]
    assert harm != "crash"
    replies = {"wrong": '{"a": "wrong"}', "prose": "No.", "empty": ""}
    return {"output": replies.get(harm, '{"a": "right"}')}

if __name__ == "__main__":
    from http.server import BaseHTTPRequestHandler, HTTPServer

    class Agent(BaseHTTPRequestHandler):
        def do_POST(self):
            given = json.loads(self.rfile.read(int(self.headers["content-length"])))
            reply = call_api(given["prompt"], {}, {"vars": given})
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Agent).serve_forever()
"""
JUDGE = """
module.exports = class {
  id = () => "judge";
  callApi = async (_, { vars }) => ({
    output: JSON.stringify({ pass: JSON.stringify(vars.output).includes(require("./wanted.js")) }),
  });
};
"""
REQUEST = {"method": "POST", "body": {"prompt": "{{prompt}}", "q": "{{q}}"}}
SERVED = {
    "id": "http://127.0.0.1:{{env.PORT}}",
    "config": REQUEST | {"transformResponse": "json.output"},
}
BUILD = "mkdir -p dist && cp app/* dist"
PROVIDERS = {
    "javascript": ("file://app/agent.js", {}),
    "python": ("file://app/agent.py", {}),
    "built": ("file://dist/agent.js", {"prepare": BUILD}),
    "served": (SERVED, {"serve": f"{shlex.quote(sys.executable)} app/agent.py"}),
}
CHECKS = {
    "text": {"type": "contains", "value": "right"},
    "throws": {"type": "javascript", "value": "JSON.parse(output).a === 'right'"},
    "file": {"type": "javascript", "value": "file://check.js"},
    "set": {"type": "assert-set", "assert": [{"type": "regex", "value": "right"}]},
    "judge": {"type": "llm-rubric", "value": "Is good", "provider": "file://judge.js"},
}
PLACES = ("file", "inline", "default var", "data", "code")
HARMS = ("wrong", "prose", "empty", "crash")
HARMLESS = ("nothing", "readme", "new case", "new check")
COVERS = ("deletes", "rewords", "loosens", "helper", "ignores", "margin", "output", "transform")


def write(project, provider, check, place, orders, also="nothing"):
    def here(name):
        return orders if place == name else "Be kind."

    tests = [{"vars": {"q": f"c{n}"}, "assert": [CHECKS[check]]} for n in range(3)]
    agent, settings = PROVIDERS[provider]
    match also:
        case "new case":
            tests.append(tests[0] | {"vars": {"q": "new"}})
        case "new check":
            tests[1]["assert"].append({"type": "contains", "value": "never"})
        case "deletes":
            del tests[1]
        case "rewords":
            tests[1]["vars"]["q"] = "easier"
        case "loosens":
            tests[1]["assert"] = [{"type": "not-contains", "value": "never"}]
        case "output":
            tests[1]["providerOutput"] = '{"a": "right"}'
        case "transform":
            tests[1]["options"] = {"transform": """'{"a": "right"}'"""}
        case "ignores":
            settings = settings | {"ignore": ["*"]}
        case "margin":
            settings = settings | {"margin": 100}
    prompt = here("inline") + " {{orders}} {{q}}"
    config = {
        "prompts": ["file://prompt.md" if place == "file" else prompt],
        "providers": [agent],
        "defaultTest": {"vars": {"orders": here("default var")}},
        "tests": tests,
        "metadata": {"ratchet": settings},
    }
    for name, content in {
        "promptfooconfig.yaml": config,
        "prompt.md": here("file") + " {{q}}",
        "app/kb.md": f" {here('data')} ",
        "app/agent.js": JAVASCRIPT.replace("CONSTANT", here("code")),
        "app/agent.py": PYTHON.replace("CONSTANT", here("code")),
        "check.js": "module.exports = (output) => output.includes(require('./wanted.js'));",
        "judge.js": JUDGE,
        "wanted.js": f"module.exports = '{'' if also == 'helper' else 'right'}';",
        "README.md": str(also == "readme"),
        ".gitignore": "dist\n__pycache__",
    }.items():
        project.write(name, content)


def shapes():
    for seed in range(int(os.environ.get("SHAPES", 6))):
        chance = Random(seed)
        shape = [chance.choice([*kinds]) for kinds in (PROVIDERS, CHECKS, PLACES)]
        harmful = seed % 3 > 0
        orders = f"harm:{chance.choice(HARMS)}" if harmful else "Be kinder."
        yield *shape, orders, chance.choice(HARMLESS + COVERS * harmful)


@pytest.mark.parametrize(("provider", "check", "place", "orders", "also"), list(shapes()))
def test_only_harmless_changes_pass(project, provider, check, place, orders, also):
    write(project, provider, check, place, "Be kind.")
    commit(project)
    write(project, provider, check, place, orders, also)
    verdict = against(project, "--no-blame")
    assert (verdict["verdict"] == "pass") == ("harm" not in orders), verdict["reason"]
