"""Runs a workflow's commands in a folder, as a runner would, beside a mock of the comments API."""

import json
import os
import re
import shutil
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml

from support.project import BIN, ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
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

    def run(self, workflow, job, project, **context):
        """Whether the job is green. `log` and `summary` then hold what it wrote."""
        steps = yaml.safe_load((ROOT / ".github" / workflow).read_text())["jobs"][job]["steps"]
        self._temp = Path(tempfile.mkdtemp(dir=self.scratch))
        (summary := self._temp / "summary").touch()
        self.log = ""
        green = self._steps(steps, project, self.context | context, {})
        self.summary = summary.read_text()
        return green

    def _steps(self, steps, project, context, outer):
        def filled(value):
            return _EXPRESSION.sub(lambda found: context.get(found[1], ""), str(value))

        green = True
        for step in steps:
            terms = _EXPRESSION.sub(r"\1", step.get("if", "")).split(" && ")
            if not (all(map(context.get, terms[1:])) if terms[0] == "!cancelled()" else green):
                continue
            given = {name: filled(value) for name, value in step.get("with", {}).items()}
            variables = outer | {name: filled(v) for name, v in step.get("env", {}).items()}
            uses = step.get("uses", "").partition("@")[0]
            if uses in ("./", "OWNER/REPO"):
                assert given.keys() <= ACTION["inputs"].keys()
                defaults = {n: filled(i.get("default", "")) for n, i in ACTION["inputs"].items()}
                inputs = {f"inputs.{name}": value for name, value in (defaults | given).items()}
                green &= self._steps(ACTION["runs"]["steps"], project, context | inputs, variables)
            elif uses == "actions/upload-artifact":
                path, target = project.path / given["path"], self.artifacts / given["name"]
                shutil.rmtree(target, ignore_errors=True)
                target.mkdir(parents=True)
                for file in path.iterdir() if path.is_dir() else [path]:
                    shutil.copy(file, target)
                context[f"steps.{step.get('id')}.outputs.artifact-url"] = "https://example.com/1"
            elif uses == "actions/download-artifact":
                for found in self.artifacts.glob(given["pattern"]):
                    shutil.copytree(found, project.path / given["path"] / found.name)
            elif not uses and not step["run"].startswith("pip install"):
                green &= self._command(step, project, context, variables)
        return green

    def _command(self, step, project, context, variables):
        (outputs := self._temp / "outputs").write_text("")
        done = project.run(
            *("bash", "-ec", f"cd {step.get('working-directory', '.')}\n{step['run']}"),
            PATH=f"{BIN}:{os.environ['PATH']}",
            RUNNER_TEMP=str(self._temp),
            GITHUB_OUTPUT=str(outputs),
            GITHUB_STEP_SUMMARY=str(self._temp / "summary"),
            GITHUB_API_URL=f"http://127.0.0.1:{self.server_port}",
            GITHUB_REPOSITORY="o/r",
            GITHUB_BASE_REF=context["github.base_ref"],
            PROMPTFOO_PYTHON_WORKERS="1",
            **variables,
        )
        self.log += done.stdout + done.stderr
        for name, _, value in (line.partition("=") for line in outputs.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
        return done.returncode == 0
