"""Our `promptfoo` command, and a stock promptfoo beside it."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import tomllib

import pytest

from ratchet import RatchetError
from ratchet._promptfoo import install
from support.project import BIN, ROOT

ALONE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
"""Runs a command where there is no network but loopback."""

VIEW = """
import socket, subprocess, sys, time, urllib.request
viewer = subprocess.Popen([sys.argv[1], "view", "--no", "--port", "15500"], stdout=sys.stderr)
try:
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", 15500)) == 0:
                break
        time.sleep(0.1)
    print(urllib.request.urlopen("http://127.0.0.1:15500/").headers["content-security-policy"])
    subprocess.run(["ss", "--listening", "--tcp", "--numeric", "--no-header"])
finally:
    viewer.kill()
"""


@pytest.fixture
def isolation():
    tools = all(map(shutil.which, ("unshare", "ip", "ss", "strace")))
    if not (tools and subprocess.run([*ALONE, "true"]).returncode == 0):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "Needs strace and network namespaces"
        )
    install.entrypoint()


def traced_eval(suite, *command, **variables):
    """The rows, and every connection that was tried."""
    trace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmmsg", "-o", "calls"]
    done = suite.run(*ALONE, *trace, *command, "eval", "--no-table", "-o", "out.json", **variables)
    assert done.returncode == 100, done.stdout + done.stderr
    rows = json.loads((suite.path / "out.json").read_bytes())["results"]["results"]
    outcomes = {(r["prompt"]["label"], r["vars"]["case"]): r["failureReason"] for r in rows}
    return outcomes, re.findall(r".*AF_INET.*", (suite.path / "calls").read_text())


def test_ours_opens_no_connection_and_stock_promptfoo_gives_the_same_results(suite, isolation):
    suite.keep_only("cancellation")
    ours, our_connections = traced_eval(suite, BIN / "promptfoo")
    active = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "PROMPTFOO_DISABLE_TELEMETRY": "1"}
    stock, its_connections = traced_eval(suite, install.NODE, install.entrypoint(), **active)

    assert our_connections == []
    assert its_connections, "Stock promptfoo calls home, so the trace should have shown it."
    assert stock == ours
    assert set(ours.values()) == {0, 1}


def test_the_viewer_listens_on_loopback_only(project, isolation):
    done = project.run(*ALONE, sys.executable, "-c", VIEW, BIN / "promptfoo")
    assert re.findall(r"(\S+):15500", done.stdout) == ["127.0.0.1"], done.stderr
    assert "connect-src 'self'" in done.stdout


def test_arguments_and_the_exit_code_are_promptfoos_own(project):
    pinned = json.loads((install.BUNDLE / "package.json").read_bytes())["dependencies"]
    assert project.promptfoo("--version").stdout.strip() == pinned["promptfoo"]
    refused = project.promptfoo("eval", "--no such $option")
    assert refused.returncode == 1
    assert "--no such $option" in refused.stderr


@pytest.fixture
def npm(tmp_path, monkeypatch):
    """Stands in for npm alone: it counts its runs, and fails halfway while `broken` exists."""
    script = tmp_path / "npm.cjs"
    script.write_text("""
        const fs = require("fs");
        fs.appendFileSync(`${__dirname}/runs`, "x");
        fs.mkdirSync("node_modules/promptfoo/dist/src", { recursive: true });
        fs.writeFileSync("node_modules/promptfoo/dist/src/entrypoint.js", "");
        if (fs.existsSync(`${__dirname}/broken`)) { console.error("ENOTFOUND"); process.exit(1); }
        setTimeout(() => fs.writeFileSync("node_modules/last", ""), 300);
    """)
    monkeypatch.setattr(install, "_NPM", script)
    monkeypatch.setenv("RATCHET_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path


def test_commands_that_start_together_install_once_and_all_wait(npm):
    whole = []

    def start():
        whole.append((install.entrypoint().parents[3] / "last").exists())

    threads = [threading.Thread(target=start) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert whole == [True] * 3
    assert (npm / "runs").read_text() == "x"


def test_a_failed_install_names_the_cause_and_is_not_taken_as_done(npm):
    (npm / "broken").touch()
    with pytest.raises(RatchetError, match="ENOTFOUND"):
        install.entrypoint()
    (npm / "broken").unlink()
    assert (install.entrypoint().parents[3] / "last").exists()


def test_ratchet_says_its_version(project):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert project.ratchet("--version").stdout == f"{declared}\n"
