"""Whose fault an error is, in saved results and in a live gate."""

import json

import pytest

from ratchet._results.read import read_results
from support.coin import case, gate, lay_out
from support.model_server import Raw

AGENT = """
module.exports = class {
  id = () => "agent";
  async callApi(prompt, { vars, test }) {
    const firstTry = !(test.metadata.sample >= 1000);
    if (vars.q === "crash") throw new Error("boom");
    if (vars.q === "outage") throw new Error("connect ECONNREFUSED 127.0.0.1:1");
    if (vars.q === "unclear" || (prompt.includes("stumbles") && firstTry)) return { error: "No." };
    return { output: prompt.includes("prose") && firstTry ? "prose" : '{"ok": true}', cost: 1 };
  }
};
"""


def code(value, kind="javascript", **more):
    return {"type": kind, "value": value, **more}


def test_saved_results(project, server):
    server.script(Raw(500, "oops"))
    url = {"id": server.environment["OPENAI_BASE_URL"], "config": {"method": "POST", "body": {}}}
    fine, critical = code("x", "not-contains"), {"config": {"critical": True}}
    tests = {
        "crash": ("failed", {"assert": [fine]}),
        "outage": ("invalid", {"assert": [fine]}),
        "unclear": ("invalid", {"assert": [fine]}),
        "not JSON": ("failed", {"assert": [code("JSON.parse(output).ok")]}),
        "no tool call": ("failed", {"assert": [code("output[0].function.name === 'a'")]}),
        "in Python": ("failed", {"assert": [code("json.loads(output)['ok']", "python")]}),
        "transform": ("failed", {"assert": [fine], "options": {"transform": "JSON.parse(output)"}}),
        "broken check": ("invalid", {"assert": [code("a b(")]}),
        "outranked": ("failed", {"assert": [code("a b("), code("x", "contains")]}),
        "500": ("invalid", {"assert": [fine], "provider": url}),
        "wanted 500": ("passed", {"assert": [code("Boolean(500)")], "provider": url}),
        "no weight": ("passed", {"assert": [fine, code("x", "contains", weight=0, **critical)]}),
        "set": (
            "failed",
            {"assert": [{"type": "assert-set", "assert": [code("false")], **critical}]},
        ),
    }
    lay_out(project, [case(name) | test for name, (_, test) in tests.items()], prose="")
    project.write("agent.js", AGENT)
    project.promptfoo("eval", "--no-cache", "-o", "out.json", "out.jsonl")
    for name in ("out.json", "out.jsonl"):
        [runs] = read_results([project.path / name]).runs.values()
        assert {run.case.id: run.status for run in runs} == {k: v[0] for k, v in tests.items()}
        assert {run.case.id for run in runs if run.failed_critically} == {"no weight", "set"}


def test_a_jsonl_file_may_be_cut_short_so_it_passes_only_as_partial(project, monkeypatch, tmp_path):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    lay_out(project, 2, old="", new="")
    project.promptfoo("eval", "-o", "out.jsonl")
    arguments = ("out.jsonl", "--base", "old", "--candidate", "new")
    assert gate(project, *arguments)["verdict"] == "inconclusive"
    assert gate(project, *arguments, "--partial")["verdict"] == "pass"


@pytest.mark.parametrize("harm", ["prose", "stumbles"])
def test_no_retry_washes_out_a_reply_that_breaks_a_check_or_an_unclear_error(project, harm):
    test = {"options": {"transform": "JSON.parse(output)"}, "assert": [code("output.ok")]}
    lay_out(project, [case(f"c{n}") | test for n in range(4)], old="", new=harm)
    project.write("agent.js", AGENT)
    verdict = gate(project, "--base", "old", "--candidate", "new")
    assert verdict["verdict"] == "blocked"
    rows = json.loads((project.path / verdict["saved"]).read_text())["results"]["results"]
    assert all(row["response"]["cost"] == 1 for row in rows if row["error"] != "No.")


def test_a_crash_in_one_case_blocks_and_its_mend_passes(project):
    lay_out(project, 4, old="", new="fails")
    crashes = 'if (vars.q === "c1" && prompt.includes("fails"))'
    project.write(
        "agent.js", AGENT.replace('if (vars.q === "crash")', crashes).replace("ok", "right")
    )
    assert gate(project, "--base", "old", "--candidate", "new")["cases"][0]["id"] == "c1"
    assert gate(project, "--base", "new", "--candidate", "old")["verdict"] == "pass"


def test_outages_that_strike_only_the_candidate_are_not_washed_out(project):
    lay_out(project, 20, old="", new="stumbles")
    timeouts = AGENT.replace('"No."', '"Request timed out."').replace("ok", "right")
    project.write("agent.js", timeouts)
    verdict = gate(project, "--base", "old", "--candidate", "new")
    assert (verdict["verdict"], verdict["candidate"]["totals"]["passed"]) == ("inconclusive", 20)
