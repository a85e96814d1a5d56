import socket

import pytest

from ratchet._errors import InputError
from ratchet._results.read import read_results
from ratchet._runner import process
from ratchet._runner.budget import Budget, BudgetSpentError, StoppedError
from ratchet._runner.runner import RunSettings, open_runner
from ratchet._runner.sources import Sources, changes
from ratchet._runner.store import Job
from ratchet._runner.trees import Version
from support import shop
from support.coin import PROVIDER, calls, case, lay_out
from support.project import Project

JOB = Job("test")


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("PROMPTFOO_CONFIG_DIR", str(tmp_path / "home"))
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    project = Project(tmp_path / "mon café")
    monkeypatch.chdir(project.path)
    return project


def every(runner, column):
    return [(column, one) for one in runner.cases(column)]


def test_one_process_serves_every_kind_of_round(project, tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_KEY", "sk-0123456789abcdef")
    project.write("hooks.js", "exports.afterAll = () => require('fs').writeFileSync('bye', '')")
    kept = project.write("out.jsonl", "mine")
    more = {"outputPath": "out.jsonl", "extensions": ["file://hooks.js:afterAll"]}
    more |= {"defaultTest": {"options": {"prefix": "<"}}, "evaluateOptions": {"repeat": 3}}
    nameless = {"vars": {"q": ["x", "y"]}, "assert": case("")["assert"]}
    config = lay_out(project, [case("c0"), case("c1"), nameless], more, one="")
    with open_runner(config, JOB) as runner:
        [column] = runner.columns
        cases = runner.cases(column)
        assert [run.case for run in runner.run(every(runner, column) * 2)] == cases * 2
        assert sorted(n for text, n, _ in calls(tmp_path / "calls") if text == "<one  x") == [0, 1]

        other = runner.with_prompt(column, " two", "breaks:c0 errors:c1 stumbles:x {{q}}")
        statuses = [run.status for run in runner.run(every(runner, other))]
        assert statuses == ["failed", "invalid", "passed", "passed"]
        assert (runner.spent.runs, runner.spent.invalid) == (8 + 7, 4)

        assert len(runner.run(every(runner, column) * 9, until=lambda run: True)) == 4
        runner.budget = Budget(max_runs=runner.spent.runs + 2)
        with pytest.raises(BudgetSpentError):
            runner.run(every(runner, column))
        assert len(calls(tmp_path / "calls")) == runner.budget.max_runs
        runner.budget = Budget(max_cost=runner.spent.cost + 0.045)
        with pytest.raises(BudgetSpentError):
            runner.run(every(runner, column) * 9)
        assert runner.spent.cost < runner.budget.max_cost + 4 * 0.01

        assert not any(b"sk-0123" in f.read_bytes() for f in runner.store.path.parent.iterdir())
        file = runner.finish("test")
    assert sum(map(len, read_results([file]).runs.values())) == runner.spent.runs
    assert len({pid for *_, pid in calls(tmp_path / "calls")}) == 1
    assert (kept.read_text(), (project.path / "bye").exists()) == ("mine", True)

    project.evaluate()
    [runs] = read_results([project.path / "out.json"]).runs.values()
    assert {run.case for run in runs} == set(cases)


def test_a_refusal_stops_at_once_and_only_the_rest_is_paid_for_later(
    project, tmp_path, monkeypatch
):
    config = lay_out(project, one="", two="")
    monkeypatch.setenv("REFUSE_AFTER", "13")
    with open_runner(config, JOB, RunSettings(workers=1)) as runner:
        jobs = [job for column in sorted(runner.columns, key=str) for job in every(runner, column)]
        with pytest.raises(StoppedError, match="unavailable"):
            runner.run(jobs)
    assert len(calls(tmp_path / "calls")) == 14

    monkeypatch.delenv("REFUSE_AFTER")
    project.write("prompts/one.md", "edited {{q}}")
    with open_runner(config, JOB) as runner:
        runs = runner.run([job for column in runner.columns for job in every(runner, column)])
    assert [run.status for run in runs] == ["passed"] * 20
    assert len(calls(tmp_path / "calls")) == 14 + 10 + 7


TRACING_PROVIDER = """
module.exports = class {
  id() { return "traced"; }
  async callApi(output, { traceparent, vars }) {
    const attributes = [{ key: "tool.name", value: { stringValue: "look" } }];
    const span = { traceId: traceparent.split("-")[1], spanId: "1".repeat(16), name: "look" };
    const spans = [{ ...span, attributes, startTimeUnixNano: "1", endTimeUnixNano: "2" }];
    await fetch(`http://127.0.0.1:${vars.port}/v1/traces`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }),
    });
    return { output };
  }
};
"""


def test_assertions_see_traces_and_a_traced_job_resumes(project):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    tracing = {"enabled": True, "otlp": {"http": {"enabled": True, "port": port}}}
    test = {"vars": {"port": port}, "assert": [{"type": "trajectory:tool-used", "value": "look"}]}
    config = lay_out(project, [test], {"tracing": tracing}, one="")
    project.write("agent.js", TRACING_PROVIDER)
    for resumed in (0, 1):
        with open_runner(config, JOB) as runner:
            [run] = runner.run(every(runner, runner.columns[0]))
        assert (run.status, run.error, runner.spent.resumed) == ("passed", None, resumed)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"providers": ["nonsense"]}, "promptfoo cannot open .*nonsense"),
        ({"defaultTest": {"options": {"storeOutputAs": "x"}}}, "depend on other runs"),
    ],
)
def test_a_config_that_cannot_be_served_is_refused_in_one_line(project, config, message):
    path = lay_out(project, 1, config, one="")
    with pytest.raises(InputError, match=message) as caught, open_runner(path, JOB):
        pass
    assert "\n" not in str(caught.value)


def test_runs_outlive_their_own_output_but_not_a_change_of_code_data_or_model(project):
    config = lay_out(project, one="")
    project.write("policy.md", "30 days")
    with open_runner(config) as runner:
        sources = Sources(runner.suite)
    snapshot = sources.snapshot
    before = snapshot({})
    for harmless in ("prompts/one.md", "prompts/r2.md", "results/history/x.json"):
        project.write(harmless, "new")
    assert not any(changes(before, snapshot({"RATCHET_GRADER_TIMEOUT": "90"}), sources.outputs()))
    assert set(changes(before, snapshot({"RATCHET_MODEL": "m"}), sources.outputs())) == {
        "$RATCHET_MODEL"
    }
    for name in ("lib/new.py", "kb/new.txt", "policy.md", "agent.js"):
        before = snapshot({})
        project.write(name, "changed")
        assert set(changes(before, snapshot({}))) == {name}


def test_if_the_driver_cannot_take_the_evaluator_nothing_is_paid_for(
    project, tmp_path, monkeypatch
):
    config = lay_out(project, one="")
    source = process._DRIVER.read_text().replace('"../', f'"{process._DRIVER.parent}/../')
    for known in ("var Evaluator = class", '"executeEvalSteps"'):
        assert known in source
        driver = project.write("driver.cjs", source.replace(known, known.upper()))
        monkeypatch.setattr(process, "_DRIVER", driver)
        with pytest.raises(InputError, match="could-not-take-control"), open_runner(config, JOB):
            pass
    assert calls(tmp_path / "calls") == []


def test_a_version_whose_part_is_code_runs_in_a_patched_copy(project):
    config = lay_out(project, 5, one="")
    shop.commit(project)
    project.write("prompts/one.md", "breaks:c4 {{q}}")  # Not committed, and part of every copy.
    with open_runner(config, JOB) as runner:
        [column] = runner.columns
        patches = [PROVIDER.replace('IN_CODE = ""', f'IN_CODE = "c{n}"') for n in range(4)]
        others = [
            runner.in_copy(column, f"+{n}", Version(parts=((project.path / "agent.js", patch),)))
            for n, patch in enumerate(patches)
        ]
        runs = runner.run(every(runner, column) + every(runner, others[0]))  # It was closed.
    failed = [(run.column.prompt, run.case.id) for run in runs if run.status == "failed"]
    assert failed == [
        ("prompts/one.md", "c4"),
        ("prompts/one.md+0", "c0"),
        ("prompts/one.md+0", "c4"),
    ]
    assert (project.path / "agent.js").read_text() == PROVIDER


def test_a_run_keeps_the_score_of_each_check(project):
    check = {"type": "javascript", "value": "0.25", "threshold": 0.2, "metric": "tone"}
    with open_runner(lay_out(project, [case("c0") | {"assert": [check]}], one="")) as runner:
        [run] = runner.run(every(runner, runner.columns[0]))
    assert [(c.name, c.passed, c.score) for c in run.checks] == [("tone", True, 0.25)]
