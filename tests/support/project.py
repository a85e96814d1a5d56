"""A promptfoo project in a scratch folder, driven through the real commands."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests" / "released"
BIN = Path(sys.executable).parent


class Project:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)

    @classmethod
    def of_suite(cls, path):
        project = cls(path)
        for folder in ("agents", "assertions", "providers", "scenarios"):
            shutil.copytree(ROOT / folder, path / folder)
        shutil.copy(ROOT / "promptfooconfig.yaml", path)
        return project

    def write(self, name, content):
        """Text is written as it is, and anything else as JSON, which is also YAML."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return path

    def keep_only(self, *patterns):
        """Delete every version but the baselines, and each retail scenario that no pattern fits."""
        for version in self.path.glob("agents/*/instructions/r*.md"):
            version.unlink()
        for scenario in self.path.glob("scenarios/retail/*/*.yaml"):
            if not any(scenario.match(f"{pattern}.yaml") for pattern in patterns):
                scenario.unlink()

    def environment(self, **variables):
        home = self.path.with_name(f"{self.path.name}-promptfoo")
        return {**os.environ, "PROMPTFOO_CONFIG_DIR": str(home), "NO_COLOR": "1", **variables}

    def run(self, *command, **variables):
        return subprocess.run(
            command,
            cwd=self.path,
            env=self.environment(**variables),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def promptfoo(self, *arguments, **variables):
        return self.run(BIN / "promptfoo", *arguments, **variables)

    def ratchet(self, *arguments, **variables):
        return self.run(BIN / "ratchet", *arguments, **variables)

    def evaluate(self, *arguments, out="out.json", **variables):
        """Run `promptfoo eval`, and return the rows that it saved."""
        done = self.promptfoo("eval", "--no-table", *arguments, "-o", out, **variables)
        assert done.returncode in (0, 100), done.stdout + done.stderr
        return json.loads((self.path / out).read_bytes())["results"]["results"]

    def report(self, *arguments, **variables):
        """Run a `ratchet` command that must succeed, and return its JSON."""
        done = self.ratchet(*arguments, "--json", **variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)
