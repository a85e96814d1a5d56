"""Runs a workflow's commands in a folder, as a runner would, beside a mock of the comments API."""

import json
import os
import re
import shlex
import shutil
import tempfile
import threading
import venv
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml

from support.project import BIN, ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
_OFFLINE_PIP = Path(__file__).with_name("offline_pip.py")
_EXPRESSION = re.compile(r"\$\{\{ (.+?) \}\}")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = {key: int(value[0]) for key, value in parse_qs(urlsplit(self.path).query).items()}
        end = query["page"] * query["per_page"]
        self._send(200, self.server.comments[end - query["per_page"] : end])

    def do_POST(self):
        comments = self.server.comments
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.headers["Authorization"] != "Bearer writer":
            return self._send(403, {})
        if (self.command, self.path) == ("POST", "/repos/o/r/issues/7/comments"):
            comments.append({"id": len(comments), "user": {"type": "Bot"}, **body})
        else:
            comments[int(self.path.removeprefix("/repos/o/r/issues/comments/"))].update(body)
        return self._send(200, {})

    do_PATCH = do_POST  # noqa: N815

    def _send(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class GitHub(HTTPServer):
    def __init__(self, scratch):
        super().__init__(("127.0.0.1", 0), _Handler)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        self.comments = []
        self.caches = []
        self.agent = scratch / "agent"
        venv.create(self.agent, symlinks=True)
        [self.packages] = self.agent.glob("lib/*/site-packages")
        self.artifacts = scratch / "artifacts"
        self.scratch = scratch
        self.context = {
            "github.base_ref": "main",
            "github.token": "writer",
            "github.event.pull_request.number": "7",
            "secrets.OPENAI_API_KEY": "a-key",
        }

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def run(self, workflow, name, project, **context):
        """Whether the job is green. `log`, `summary` and `outputs` then hold what it wrote."""
        job = yaml.safe_load((ROOT / ".github" / workflow).read_text())["jobs"][name]
        self._temp = Path(tempfile.mkdtemp(dir=self.scratch))
        for file in ("summary", "path"):
            (self._temp / file).touch()
        self.log, context = "", self.context | context
        green = not _wanted(job, context, True) or self._steps(job["steps"], project, context, {})
        self.summary = (self._temp / "summary").read_text()
        outputs = job.get("outputs", {}).items()
        self.outputs = {f"needs.{name}.outputs.{k}": _filled(v, context) for k, v in outputs}
        return green

    def _steps(self, steps, project, context, outer):
        def filled(values):
            return {name: _filled(value, context) for name, value in values.items()}

        green = True
        for step in steps:
            if not _wanted(step, context, green):
                continue
            given, variables = filled(step.get("with", {})), outer | filled(step.get("env", {}))
            uses = step.get("uses", "").partition("@")[0]
            outputs = f"steps.{step.get('id')}.outputs"
            if uses in ("./", "OWNER/REPO"):
                assert given.keys() <= ACTION["inputs"].keys()
                defaults = filled({name: i["default"] for name, i in ACTION["inputs"].items()})
                inputs = {f"inputs.{name}": value for name, value in (defaults | given).items()}
                green &= self._steps(ACTION["runs"]["steps"], project, context | inputs, variables)
            elif uses == "actions/upload-artifact":
                path, target = project.path / given["path"], self.artifacts / given["name"]
                shutil.rmtree(target, ignore_errors=True)
                target.mkdir(parents=True)
                for file in path.iterdir() if path.is_dir() else [path]:
                    shutil.copy(file, target)
                context[f"{outputs}.artifact-url"] = "https://example.com/1"
            elif uses == "actions/download-artifact":
                for found in self.artifacts.glob(given["pattern"]):
                    shutil.copytree(found, project.path / given["path"] / found.name)
            elif uses == "actions/cache/restore":
                hit = (given["key"], given["path"]) in self.caches
                context[f"{outputs}.cache-hit"] = "true" if hit else ""
                context[f"{outputs}.cache-primary-key"] = given["key"]
            elif uses == "actions/cache/save":
                self.caches.append((given["key"], given["path"]))
            elif not uses and not step["run"].startswith("pip install"):
                green &= self._command(step, project, context, variables)
        return green

    def _command(self, step, project, context, variables):
        (outputs := self._temp / "outputs").write_text("")
        script = step["run"].replace("-m venv", "-m venv --without-pip")
        script = script.replace("-m pip install", shlex.join([str(_OFFLINE_PIP), str(BIN)]))
        folders = (self._temp / "path").read_text().splitlines()
        done = project.run(
            *("bash", "-ec", f"cd {step.get('working-directory', '.')}\n{script}"),
            PATH=os.pathsep.join([*folders, str(self.agent / "bin"), os.defpath]),
            RUNNER_TEMP=str(self._temp),
            GITHUB_ACTION_PATH=str(ROOT),
            GITHUB_OUTPUT=str(outputs),
            GITHUB_PATH=str(self._temp / "path"),
            GITHUB_STEP_SUMMARY=str(self._temp / "summary"),
            GITHUB_API_URL=f"http://127.0.0.1:{self.server_port}",
            GITHUB_REPOSITORY="o/r",
            PROMPTFOO_PYTHON_WORKERS="1",
            **variables,
        )
        self.log += done.stdout + done.stderr
        for name, _, value in (line.partition("=") for line in outputs.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
        return done.returncode == 0


def _wanted(step, context, green):
    condition = step.get("if", "${{ true }}")
    unstoppable = "cancelled()" in condition or "always()" in condition
    return (green or unstoppable) and _value(_EXPRESSION.fullmatch(condition)[1], context)


def _filled(value, context):
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    return _EXPRESSION.sub(lambda found: _value(found[1], context), text)


def _value(expression, context):
    """As much of GitHub's expressions as the workflows use."""
    if " || " in expression:
        return next(filter(None, (_value(e, context) for e in expression.split(" || "))), "")
    if " && " in expression:
        return all(_value(term, context) for term in expression.split(" && "))
    if found := re.fullmatch(r"(\S+) ([=!])= '(.*)'", expression):
        return (_value(found[1], context) == found[3]) == (found[2] == "=")
    if expression.startswith("!"):
        return not _value(expression[1:], context)
    return expression in ("true", "always()") or context.get(expression, "")
