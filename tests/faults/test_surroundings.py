"""Broken graders, a full disk, two commands at once, odd paths and locales."""

import json
import resource
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ratchet._files import DRAFT, create, overwrite
from ratchet._results.read import read_results
from support.coin import alike, calls, case, lay_out, saved
from support.faults import assert_brief, assert_whole, drafts, processes_of, until
from support.model_server import Raw
from support.project import BIN, ROOT, Project

GATE = ("gate", "--base", "old", "--candidate", "new")
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "mon café 東京")


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    return tmp_path / "calls"


def start(project, *arguments, **variables):
    return subprocess.Popen(
        [BIN / "ratchet", *arguments],
        cwd=project.path,
        env=project.environment(**variables),
        stdout=subprocess.PIPE,
    )


def checked_by(name, kind, value):
    return case(name) | {"assert": [{"type": kind, "value": value}]}


def test_a_grader_that_dies_or_hangs_gives_invalid_runs_and_keeps_their_cost(project):
    project.write("hangs.js", "module.exports = () => new Promise(() => {});")
    tests = [
        case("c0"),
        checked_by("dies", "python", "__import__('os')._exit(9)"),
        checked_by("hangs", "javascript", "file://hangs.js"),
    ]
    lay_out(project, tests, old="", new="")
    done = project.ratchet(*GATE, "--json", "-j", "16", RATCHET_GRADER_TIMEOUT="0.1")
    verdict = json.loads(done.stdout)
    assert (done.returncode, verdict["candidate"]["totals"]["failed"]) == (3, 0)
    causes = verdict["candidate"]["invalid_cases"]
    assert {"dies", "hangs"} <= {name for names in causes.values() for name in names}
    assert any("took more than 1 s" in cause and "hangs" in causes[cause] for cause in causes)
    with closing(sqlite3.connect(project.path / verdict["saved"])) as store:
        rows = "".join(body for [body] in store.execute("SELECT body FROM replies"))
    assert rows.count('"cost": 0.01') == verdict["runs"]
    until(lambda: not processes_of(project))


def test_an_outage_in_grading_is_invalid_and_a_low_grade_is_a_failure(project, server):
    def embed(body):
        if "mute" in (body.get("input"), body.get("model")):
            return Raw(200, {"data": [], "choices": [{"message": {"content": ""}}]})
        vectors = {"reply": [1, 0], "unlike": [1, 9]}
        found = vectors.get(body.get("input"))
        return Raw(200, {"data": [{"embedding": found}]}) if found else Raw(400, {"error": {}})

    server.script(embed)
    checks = {
        "unlike": {"type": "similar", "value": "unlike"},
        "own words": {
            "type": "javascript",
            "value": "({pass: false, score: 0, reason: 'API error'})",
        },
        "similar": {"type": "similar", "value": "x"},
        "similar to any": {"type": "similar", "value": ["x", "y"]},
        "not-similar": {"type": "not-similar", "value": "x"},
        "no embedding": {"type": "similar", "value": "mute"},
        "no grade": {"type": "context-faithfulness", "provider": "openai:chat:mute"},
        "rubric": {"type": "llm-rubric", "value": "x", "provider": "openai:chat:m"},
        "faithful": {"type": "context-faithfulness", "provider": "openai:chat:m"},
        "webhook": {"type": "webhook", "value": server.environment["OPENAI_BASE_URL"]},
        "regex": {"type": "regex", "value": "("},
    }
    given = {"query": "q", "context": "c"}
    tests = [{"vars": given, "assert": [checks[name]], "metadata": {"id": name}} for name in checks]
    project.write(
        "promptfooconfig.yaml", {"prompts": ["reply"], "providers": ["echo"], "tests": tests}
    )
    project.evaluate("--no-cache")
    [runs] = read_results([project.path / "out.json"]).runs.values()
    failed = dict.fromkeys(("unlike", "own words"), "failed")
    assert {run.case.id: run.status for run in runs} == dict.fromkeys(checks, "invalid") | failed


def test_a_grader_that_never_yields_does_not_outlive_a_kill(project):
    spins = "module.exports = () => { require('fs').writeFileSync('spinning', ''); for (;;); };"
    project.write("spins.js", spins)
    lay_out(project, [checked_by("spins", "javascript", "file://spins.js")], old="", new="")
    with start(project, *GATE) as running:
        until((project.path / "spinning").exists)
        running.kill()
    until(lambda: not processes_of(project))


def with_little_room(project, room, *arguments, **streams):
    """A limit on the size of files stands for a full disk."""
    program = (
        "import resource; from ratchet._cli import main; "
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {resource.RLIM_INFINITY})); main()"
    )
    return subprocess.run(
        [sys.executable, "-c", program, *arguments],
        cwd=project.path,
        env=project.environment(PYTHONDONTWRITEBYTECODE="1"),  # It would be left cut short.
        stderr=subprocess.PIPE,
        text=True,
        **{"stdout": subprocess.PIPE} | streams,
    )


def test_a_full_disk_stops_a_gate_which_then_resumes(project, log):
    room = 600_000  # Enough for promptfoo's own files, and for some of the runs.
    lay_out(project, 10, old="", new="")
    agent = project.path / "agent.js"
    agent.write_text(agent.read_text().replace("output: `", 'output: " ".repeat(30000) + `'))

    unopened = with_little_room(project, 100, *GATE)
    assert (unopened.returncode, unopened.stderr.startswith("Cannot write")) == (3, True)

    full = with_little_room(project, room, *GATE)
    assert (full.returncode, full.stdout) == (3, "")
    assert_brief(said := full.stderr.partition("runs\n")[2])
    assert "Cannot write" in said
    assert_whole(project)

    # The runs are all made, but the verdict cannot be delivered.
    with open("/dev/full", "w") as output:  # noqa: PTH123
        unheard = with_little_room(project, resource.RLIM_INFINITY, *GATE, stdout=output)
    assert unheard.returncode == 3
    assert unheard.stderr.endswith("No space left on device.\n")
    paid = len(calls(log))

    verdict = project.report(*GATE)
    assert verdict["runs"] <= len(calls(log)) == paid <= verdict["runs"] + 4
    assert (drafts(project), processes_of(project)) == ([], [])


def test_a_full_disk_leaves_a_file_as_it_was(project):
    saved(project.path / "r.json", old=alike("P"), new=alike("P"))
    page = project.write("page.html", "mine")
    full = with_little_room(project, 1000, "compare", "r.json", "--html", "page.html")
    assert (full.returncode, page.read_text(), drafts(project)) == (3, "mine", [])
    assert_brief(full.stderr)


def test_writers_in_one_folder_never_mix_and_clear_what_a_kill_left(tmp_path):
    create(tmp_path / "kept", "whole")
    (tmp_path / DRAFT).hardlink_to(tmp_path / "kept")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: overwrite(tmp_path / str(n), str(n) * 10_000), range(64)))
    expected = {"kept": "whole"} | {str(n): str(n) * 10_000 for n in range(64)}
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == expected


def test_commands_at_once_keep_apart_and_a_twin_pays_nothing(project, log, tmp_path):
    lay_out(project, 10, old="", new="", bad="breaks:c1")
    agent, go = project.path / "agent.js", tmp_path / "go"
    wait = "while (!fs.existsSync(process.env.GO)) await new Promise((go) => setTimeout(go, 20));"
    agent.write_text(agent.read_text().replace("const refusal", f"{wait} const refusal"))
    orders = [(*GATE, "--json"), (*GATE, "--json"), (*GATE[:-1], "bad", "--json")]
    running = [start(project, *order, GO=str(go)) for order in orders]
    try:
        until(lambda: any(process.poll() is not None for process in running))
    finally:
        go.touch()
    said = [process.communicate()[0] for process in running]

    codes = [process.returncode for process in running]
    assert (sorted(codes[:2]), codes[2]) == ([0, 3], 1)
    assert sum(json.loads(verdict)["runs"] for verdict in said if verdict) == len(calls(log))


@pytest.mark.skipif(
    sys.version_info < (3, 13) and not str(ROOT).isascii(),
    reason="In an ASCII locale this Python cannot start, as it cannot read the checkout's path.",
)
def test_accents_everywhere_in_an_ascii_locale(project):
    lay_out(project, [case("crème"), case("東京")], déjà="", été="breaks:crème")
    versions = ("--base", "déjà", "--candidate", "été")
    pages = ("--markdown", "résumé.md", "--html", "résumé.html")
    done = project.ratchet("gate", *versions, *pages, **ASCII)
    assert done.returncode == 1, done.stderr
    assert done.stdout.isascii()
    for page in pages[1::2]:
        assert "crème" in (project.path / page).read_text("utf-8")


def test_a_crash_is_never_read_as_a_block(project):
    program = "import ratchet._cli as cli; cli.app = lambda: 1 / 0; cli.main()"
    done = project.run(sys.executable, "-c", program)
    assert (done.returncode, len(done.stderr.splitlines())) == (3, 2)
