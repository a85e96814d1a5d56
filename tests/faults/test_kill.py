"""`kill -9`, 20 times for each long command. Every try resumes the one job."""

import json
import math
import random
import signal
import subprocess
import sys
import time

import pytest

from ratchet._results.read import read_results
from ratchet._revise import history
from support.coin import calls, lay_out
from support.faults import assert_whole, drafts, processes_of, until
from support.model_server import Say
from support.project import BIN, Project
from support.refunder import refunder
from support.reviser import given, propose

KILLS = 20
WORKERS = 2

# Some moments are too short to hit from outside, so there the command kills itself.
AT_A_WRITE = """
import os, signal, sys
from ratchet._cli import main

when, ending = sys.argv.pop(1).split()
placed = False

def kill(event, arguments):
    global placed
    if placed and event != "os.kill":
        os.kill(os.getpid(), signal.SIGKILL)
    if event == "os.rename" and os.fspath(arguments[1]).endswith(ending):
        if not os.path.exists(arguments[1]):
            placed = True
            if when == "before":
                os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill)
main()
"""


class Job:
    def __init__(self, project, command, paid, **variables):
        self.project, self.command, self.paid, self.variables = project, command, paid, variables
        self.allowed = math.inf
        """Later calls hang, so that a kill that comes late still finds the job unfinished."""
        self.caught_paying = 0
        self._random = random.Random(command[0])

    def kill_often(self, at_work, stride, writes):
        """At random as it starts and as it pays, and then at the given writes."""
        steps = [0] * (KILLS - at_work - len(writes))
        steps += [self._random.randint(1, stride) for _ in range(at_work)]
        self._random.shuffle(steps)
        for step in steps:
            self._kill_after(step)
        self.allowed = math.inf
        for write in writes:
            with self._start(sys.executable, "-c", AT_A_WRITE, write) as running:
                running.wait(120)
            self._check(running)

    def resume(self):
        done = self.project.ratchet(*self.command, "--json", **self.variables)
        assert done.stdout, done.stderr
        assert (processes_of(self.project), drafts(self.project)) == ([], [])
        return done.returncode, json.loads(done.stdout)

    def _kill_after(self, calls):
        before = self.paid()
        self.allowed = before + calls + bool(calls)
        with self._start(BIN / "ratchet") as running:
            try:
                until(lambda: self.paid() >= before + calls or running.poll() is not None)
                time.sleep(self._random.uniform(0, 0.04 if calls else 0.6))
            finally:
                running.kill()
        self._check(running)
        self.caught_paying += self.paid() > before

    def _start(self, *program):
        environment = self.project.environment(HANG_AFTER=str(self.allowed), **self.variables)
        return subprocess.Popen([*program, *self.command], cwd=self.project.path, env=environment)

    def _check(self, ended):
        assert ended.returncode == -signal.SIGKILL
        until(lambda: not processes_of(self.project))
        assert_whole(self.project)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "mon café à Zürich")


def test_gate(project, tmp_path):
    log = tmp_path / "calls"
    lay_out(project, 40, old="", new="breaks:c7")
    command = ["gate", "--base", "old", "--candidate", "new", "-j", str(WORKERS)]
    command += ["--markdown", "verdict.md"]
    undisturbed = Job(project, command, None, CALLS=str(tmp_path / "other calls")).resume()
    (project.path / undisturbed[1]["saved"]).unlink()
    (project.path / "verdict.md").unlink()

    job = Job(project, command, lambda: len(calls(log)), CALLS=str(log), PAUSE="30")
    job.kill_often(14, 5, ["before .json", "before verdict.md"])
    code, verdict = job.resume()

    assert (code, verdict["cases"][0]["id"]) == (1, "c7")
    for part in ("verdict", "reason", "runs", "cases"):
        assert verdict[part] == undisturbed[1][part]
    assert len(calls(log)) <= verdict["runs"] + job.caught_paying * WORKERS
    [saved] = project.path.glob("results/runs/*.json*")
    assert sum(map(len, read_results([saved]).runs.values())) == verdict["runs"]
    assert "blocked" in (project.path / "verdict.md").read_text()


def test_improve(project, server, tmp_path):
    log = tmp_path / "calls"
    faults = " ".join(f"breaks:c{n}" for n in range(24))
    lay_out(project, 24, baseline=faults)

    def reviser(body):
        broken = faults in given(body)["instructions"]
        return Say(propose((faults, "Take care.")) if broken else propose(status="unchanged"))

    server.script(reviser)
    command = ["improve", "--reviser", "openai:gpt-6.1-sol", "-j", str(WORKERS)]
    job = Job(project, command, lambda: len(calls(log)), CALLS=str(log), PAUSE="30")
    job.kill_often(13, 3, ["after .json", "after r1.md", "after .json"])
    code, report = job.resume()

    assert (code, report["outcome"], report["version"]) == (0, "confirmed", "prompts/r1.md")
    assert sorted(path.name for path in project.path.glob("prompts/*")) == ["baseline.md", "r1.md"]
    assert (project.path / "prompts/r1.md").read_text() == "baseline Take care. {{q}}"
    assert [a.status for a in history.read(project.path)] == ["kept", "unchanged", "revised"]
    assert len(calls(log)) <= report["runs"]["calls"] + job.caught_paying * WORKERS
    assert len(server.requests) == report["revising"]["calls"]


def test_learn(tmp_path, server):
    project = Project.of_suite(tmp_path / "mon café")
    project.keep_only()

    def slowly(body):
        time.sleep(0.02 if len(server.requests) <= job.allowed else 60)
        return refunder(body)

    server.script(slowly)
    command = ["learn", "refund", "--memory", "lessons", "--model", "ollama:m", "--out", "new.md"]
    job = Job(project, command, lambda: len(server.requests))
    job.kill_often(8, 1, ["before new.md", "after new.md", "after .json", "after .json"])
    code, report = job.resume()

    assert (code, [each["result"] for each in report["episodes"]]) == (0, ["fail", "pass"])
    assert "keep a 10% fee" in (project.path / report["version"]).read_text()
    assert [attempt.version for attempt in history.read(project.path)] == ["new.md"]
    assert len(server.requests) <= report["spent"]["calls"] + job.caught_paying
