import json

from support.model_server import MODELS, Raw, Say

KEPT = ("id", "response", "latencyMs", "cost", "tokenUsage")


def rows_of(project, name):
    return json.loads((project.path / name).read_bytes())["results"]["results"]


def test_a_changed_check_regrades_with_no_model_call_and_keeps_time_and_cost(suite, server):
    suite.keep_only("cancellation", "loyalty", "recall", "warranty")
    sorry = Say(json.dumps({"status": "done", "reply": "Sorry.", "items": []}))
    server.script(sorry, sorry, Raw(400, "No"), sorry)
    before = suite.evaluate("--filter-providers", "retail", "-j", "1", RATCHET_MODEL=MODELS[0])
    original = (suite.path / "out.json").read_bytes()
    suite.write(
        "assertions/retail_checks/__init__.py",
        "from ratchet import Check\n"
        "def grade(run, setup, expected):\n"
        "    return [Check('polite', 'cancel' in setup['request'], 'Not polite.')]\n",
    )
    warranty = suite.path / "scenarios/retail/workflows/warranty.yaml"
    warranty.write_text(warranty.read_text().replace("my money back", "a refund"))

    done = suite.ratchet("regrade", "out.json", "--json", RATCHET_MODEL=MODELS[0])

    report = json.loads(done.stdout)
    assert (done.returncode, len(server.requests)) == (3, 4)
    assert (report["regraded"], report["unmatched"]) == (2, ["retail/warranty-0"])
    assert [(f["case"], f["after"]) for f in report["changed"]] == [
        ("retail/cancellation-0", "passed")
    ]
    assert (suite.path / "out.json").read_bytes() == original
    after = rows_of(suite, report["results"])
    assert [[row[k] for k in KEPT] for row in after] == [[row[k] for k in KEPT] for row in before]
    (version,) = suite.report("compare", report["results"])["groups"][0]["versions"]
    assert [version["totals"][k] for k in ("passed", "failed", "invalid")] == [1, 1, 2]


def test_any_project_regrades_and_its_transforms_are_not_applied_twice(project):
    def configure(wanted):
        check = {"type": "equals", "value": wanted}
        tests = [{"vars": {"word": word}, "assert": [check]} for word in ("a", "b")]
        provider = {"id": "echo", "transform": "output + '!'"}
        default = {"options": {"transform": "output + '?'"}}
        config = {"prompts": ["{{word}}"], "providers": [provider], "defaultTest": default}
        project.write("promptfooconfig.yaml", config | {"tests": tests})

    configure("a!?")
    project.evaluate()
    configure("b!?")
    report = project.report("regrade", "out.json", "--out", "again.json")

    saved = json.loads((project.path / "again.json").read_bytes())["results"]
    assert {row["vars"]["word"]: row["success"] for row in saved["results"]} == {
        "a": False,
        "b": True,
    }
    assert len(report["changed"]) == 2
    assert saved["prompts"][0]["metrics"]["testPassCount"] == saved["stats"]["successes"] == 1
    assert project.ratchet("regrade", "out.json", "--out", "again.json").returncode == 2
