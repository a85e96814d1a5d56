"""A .env file means the same to every command."""

import json
import random

from ratchet._promptfoo import env_file
from support.coin import alike, saved

LINES = (
    "A=abc#def\r\nB: v\nexport C = 'a # b' # note\nD=`a\"b`\n# E=1\nF=\n"
    'G="a\\nb\\"c"\nH="two\nlines"\nI=${A}\nJ=1\nJ=2\nK:v\nL="open\n'
)
PIECES = [*"'\"`#=: \t\\n", "\n", "\n", "\r", "x", "export "]
REPORT = """
const own = Object.entries(process.env).filter(([name]) => /^([A-L]|K\\d+)$/.test(name));
module.exports = class {
  id() { return "env"; }
  async callApi() { return { output: JSON.stringify(Object.fromEntries(own)) }; }
};
"""


def test_it_is_read_as_promptfoo_reads_it(project):
    dice = random.Random(0)
    text = LINES + "".join(
        f"K{n}{dice.choice(['=', ' = ', ': '])}{''.join(dice.choices(PIECES, k=n % 7))}\n"
        for n in range(2000)
    )
    project.write(".env", text)
    project.write("env.js", REPORT)
    project.write("promptfooconfig.yaml", {"prompts": ["a"], "providers": ["file://env.js"]})
    [row] = project.evaluate()
    theirs = json.loads(row["response"]["output"])
    assert (theirs["A"], theirs["B"], len(theirs) > 1000) == ("abc", "v", True)
    assert {name: v for name, v in env_file.parse(text).items() if name[0] <= "L"} == theirs


def test_a_command_uses_those_values(project):
    project.write(".env", "RATCHET_REVISER: nobody#s model\n")
    project.write("promptfooconfig.yaml", {"prompts": ["a"], "providers": ["echo"]})
    done = project.ratchet("check")
    assert "Unknown model 'nobody'." in done.stdout
    assert "parse" not in done.stderr


def test_a_secret_is_hidden_as_either_parser_reads_it(project):
    project.write(".env", "A_KEY: first-sesame-1\nB_KEY=second-sesame-2#\n")
    project.write("evals/.env", "C_KEY=abc#third-sesame-3\n")
    leaks = {"first-sesame-1 second-sesame-2 abc#third-sesame-3": alike("P")}
    saved(project.path / "evals/r.json", **leaks)
    done = type(project)(project.path / "evals").ratchet("compare", "r.json")
    assert (done.returncode, done.stderr) == (0, "")
    assert "sesame" not in done.stdout
