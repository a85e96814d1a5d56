"""The bundled suite, through the real promptfoo."""

import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from support.model_server import KEY, MODELS, Raw, Say
from support.project import BIN, ROOT

RETAIL = ("--filter-providers", "retail")
GIVES_UP = Say(json.dumps({"status": "done", "reply": "Sorry.", "items": []}))


def outcomes(rows, label):
    mine = (row for row in rows if row["prompt"]["label"] == label)
    return {row["vars"]["case"]: row["response"]["output"]["summary"] for row in mine}


def totals(suite, name="out.json"):
    groups = suite.report("compare", name)["groups"]
    return {v["label"]: v["totals"] for group in groups for v in group["versions"]}


def test_every_version_is_a_column_in_order_and_every_run_is_graded(suite):
    folder = suite.path / "agents/retail/instructions"
    shutil.copy(folder / "baseline.md", folder / "r10.md")
    shutil.copy(folder / "baseline.md", folder / "r9.md")
    rows = suite.evaluate()
    columns = totals(suite)

    retail = [label for label in columns if label.startswith("retail/")]
    assert retail[:2] + retail[-2:] == ["retail/baseline", "retail/r1", "retail/r9", "retail/r10"]
    assert list(columns)[:2] == ["tictactoe/baseline", "tictactoe/r1"]
    assert all(column["invalid"] == 0 for column in columns.values())
    assert all(row["prompt"]["label"].startswith(row["metadata"]["agent"]) for row in rows)
    assert all("not an LLM" in row["provider"]["label"] for row in rows)
    assert outcomes(rows, "retail/r10") == outcomes(rows, "retail/baseline"), (
        "a name changes nothing"
    )

    metrics = {name for row in rows for name in row["namedScores"]}
    assert metrics >= {"finished", "records", "authorisation", "report", "reply", "no_loss"}
    passes = sum(row["success"] for row in rows)
    assert sum(column["passed"] for column in columns.values()) == passes
    shown = suite.ratchet("compare", "--strict", "out.json")
    assert shown.returncode == 0
    assert "not an LLM" in shown.stdout
    assert "$" not in shown.stdout


def test_instructions_and_customer_text_arrive_unchanged(suite, server):
    sent = (
        "Help {{ 2+2 }} {{ env.OPENAI_API_KEY }} {% if x %} {#note\r\n---\n"
        '```json\n{"a": {"b": 1}}\n## Rules\n```\n\n## Rules\n\nBe kind, café.\n\n'
    )
    texts = ["sum {{ 2+2 }}", "order {#12", "file://notes.txt", "package:x:y {{case}} {0}\n"]
    source = (suite.path / "scenarios/retail/workflows/cancellation.yaml").read_text()
    suite.keep_only()
    suite.write("notes.txt", "private")
    version = f"\ufeff{sent}## Rules\n\n```python\n```\n"
    suite.write("agents/retail/instructions/baseline.md", version)
    request = next(line for line in source.splitlines() if line.startswith("request:"))
    for number, text in enumerate(texts):
        scenario = source.replace(request, yaml.safe_dump({"request": text}))
        suite.write(f"scenarios/retail/own/case-{number}.yaml", scenario)
    server.script(GIVES_UP)

    rows = suite.evaluate("--filter-metadata", "agent=retail", RATCHET_MODEL=MODELS[0])

    assert {row["prompt"]["label"] for row in rows} == {"retail/baseline"}
    assert [body["instructions"] for body in server.requests] == [sent] * len(texts)
    arrived = [body["input"][0]["content"].partition("\n")[2] for body in server.requests]
    assert sorted(arrived) == sorted(texts)
    assert totals(suite)["retail/baseline"]["cost"] == pytest.approx(4 * 353e-6)


def test_a_key_alone_starts_no_paid_call(suite, server):
    suite.keep_only("cancellation")
    (row,) = suite.evaluate(*RETAIL)
    assert row["response"]["output"]["model"] == "standin"
    assert server.requests == []


@pytest.mark.parametrize(
    ("model", "cause"), [("openai:m", "OPENAI_API_KEY is not set"), ("gpt", "Unknown model 'gpt'")]
)
def test_a_missing_key_or_a_bad_name_stops_before_any_run(suite, model, cause):
    done = suite.promptfoo("eval", RATCHET_MODEL=model)
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert line.startswith(cause)


def test_a_model_that_the_server_does_not_know_stops_the_run(suite, server):
    server.script(Raw(404, {"error": {"message": f"No such model for {KEY}"}}))
    done = suite.promptfoo("eval", *RETAIL, "--no-table", RATCHET_MODEL="openai:gpt-typo")
    assert done.returncode != 0
    assert len(server.requests) == 1
    assert (done.stdout + done.stderr).count("Check the model's name") == 1
    saved = [path for path in suite.path.parent.rglob("*") if path.is_file()]
    assert not [path for path in saved if KEY.encode() in path.read_bytes()]


def test_a_days_retry_after_stops_at_once_and_the_eval_resumes(suite, server):
    suite.keep_only("workflows/*")
    server.script(GIVES_UP, GIVES_UP, Raw(429, {}, {"retry-after": "86400"}))
    suite.evaluate(*RETAIL, RATCHET_MODEL=MODELS[1])
    assert len(server.requests) == 3
    assert totals(suite)["retail/baseline"]["invalid"] == 10
    stopped = suite.ratchet("compare", "--strict", "out.json")
    assert stopped.returncode == 3
    assert "--retry-errors" in stopped.stdout

    server.script(GIVES_UP)
    done = suite.promptfoo("eval", "--retry-errors", RATCHET_MODEL=MODELS[1])
    assert len(server.requests) == 3 + 10, done.stdout + done.stderr
    resumed = totals(suite)["retail/baseline"]
    assert (resumed["failed"], resumed["invalid"]) == (12, 0)


def test_an_outage_in_mid_run_is_invalid_and_keeps_what_was_spent(suite, server):
    suite.keep_only("cancellation")
    reads = Say(calls=[("get_record", {"record_id": "ORD-1"})])
    server.script(reads, Raw(200, {"error": {"message": "rate limit upstream, 429"}}))
    suite.evaluate(*RETAIL, RATCHET_MODEL=MODELS[1])
    column = totals(suite)["retail/baseline"]
    assert (column["passed"], column["failed"], column["invalid"]) == (0, 0, 1)
    assert column["cost"] == pytest.approx(353e-6)
    assert len(server.requests) == 2, "promptfoo must not run the episode again"


def test_one_grader_process_serves_all_and_a_fault_spoils_only_its_run(suite):
    suite.keep_only("cancellation")
    suite.write(
        "assertions/faulty.py",
        "import os, time\nfrom ratchet import Check\n"
        "def grade(run, given, fault):\n"
        "    print('noise')\n"
        "    if fault == 'raises': raise RuntimeError('oops')\n"
        "    if fault == 'chokes': run.evidence['absent']\n"
        "    if fault == 'dies': os._exit(1)\n"
        "    if fault == 'hangs': time.sleep(600)\n"
        "    return [] if fault == 'silent' else [Check('fine', True, str(os.getpid()))]\n",
    )
    faults = ["", "", "raises", "silent", "", "dies", "", "hangs", "", "chokes"]
    grader = {"type": "javascript", "value": "file://assertions/bridge.cjs:grade"}
    tests = [
        {
            "metadata": {"id": n, "agent": "tictactoe", "input": {"seed": n}},
            "assert": [grader | {"config": {"grader": "faulty:grade", "expected": fault}}],
        }
        for n, fault in enumerate(faults)
    ]
    config = yaml.safe_load((ROOT / "promptfooconfig.yaml").read_text())
    suite.write("promptfooconfig.yaml", config | {"tests": tests})

    rows = suite.evaluate("-j", "1", RATCHET_GRADER_TIMEOUT="5")

    column = totals(suite)["tictactoe/baseline"]
    assert (column["passed"], column["failed"], column["invalid"]) == (5, 1, 4)
    pids = [
        row["gradingResult"]["componentResults"][-1]["reason"] for row in rows if row["success"]
    ]
    assert [pids.count(pid) for pid in dict.fromkeys(pids)] == [3, 1, 1]


def test_a_broken_scenario_is_named(suite):
    path = suite.path / "scenarios/retail/workflows/cancellation.yaml"
    path.write_text(path.read_text().replace("  changed:", "  chnaged:"))
    done = suite.promptfoo("eval")
    assert done.returncode != 0
    assert "cancellation.yaml: at chnaged" in done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr


def test_ctrl_c_loses_no_finished_run(suite, server):
    suite.keep_only("workflows/*")
    command = [BIN / "promptfoo", "eval", *RETAIL, "-j", "1", "-o", "out.json"]
    variables = suite.environment(RATCHET_MODEL=MODELS[1])

    def interrupt(_):
        os.killpg(running.pid, signal.SIGINT)
        return GIVES_UP

    server.script(*[GIVES_UP] * 4, interrupt, GIVES_UP)
    running = subprocess.Popen(command, cwd=suite.path, env=variables, start_new_session=True)
    running.wait(60)
    assert len(server.requests) == 5

    suite.promptfoo("eval", "--resume", RATCHET_MODEL=MODELS[1])
    column = totals(suite)["retail/baseline"]
    assert column["failed"] + column["invalid"] == 12
    assert column["invalid"] <= 1
    assert len(server.requests) <= 12 + 1


def test_two_traced_evals_at_once_each_get_their_own_spans(suite):
    suite.keep_only("cancellation", "warranty")

    def traced(scenario):
        only = ("--filter-metadata", f"scenario={scenario}")
        (row,) = suite.evaluate(*only, out=f"{scenario}.json", PROMPTFOO_TRACING_ENABLED="true")
        (trace,) = json.loads((suite.path / f"{scenario}.json").read_bytes())["traces"]
        return row["response"]["output"]["steps"], trace["spans"]

    suite.promptfoo("list", "evals")  # The shared database exists before the two start.
    with ThreadPoolExecutor() as pool:
        for steps, spans in pool.map(traced, ("cancellation", "warranty")):
            ours = [s for s in spans if s["name"].startswith(("model ", "tool ", "approval "))]
            assert len(ours) == len(steps) - 1
            assert {span["name"].split()[0] for span in ours} == {"model", "tool", "approval"}
            assert len({span["parentSpanId"] for span in ours}) == 1
            named = sorted(span["attributes"].get("tool.name", "") for span in ours)
            assert named == sorted(step.get("name", "") for step in steps[1:])
