"""The real `promptfoo optimize` on the world where no gain is possible."""

import json
import os
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from random import Random

from improving.worlds import NO_GAIN, START, feedback
from measure import BIN

_AGENT = """
const { createHash } = require("node:crypto");
let runs = 0;
module.exports = class {
  id = () => "scripted";
  async callApi(prompt, { vars }) {
    require("node:fs").appendFileSync("runs", ".");
    const luck = createHash("sha256").update(`${vars.seed} ${runs++}`).digest().readUInt32BE();
    return { output: luck / 2 ** 32 < vars.chance ? "Right." : vars.feedback };
  }
};
"""


def claims_a_gain(seed: int) -> tuple[bool, int]:
    """Whether it says that it improved the prompt, and the runs that it made."""
    luck = Random(f"luck {seed}")

    class Reviser(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            given = json.loads(body["messages"][-1]["content"])
            shown = [failure["output"] for failure in given["failures"]]
            prompts = (NO_GAIN.revise(given["currentPrompt"], shown, luck) for _ in range(3))
            candidates = [{"hypothesis": "Scripted.", "prompt": "\n".join(p)} for p in prompts]
            message = {"role": "assistant", "content": json.dumps({"candidates": candidates})}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    tests = [
        {"vars": {"seed": seed, "chance": NO_GAIN.chance(START, kind), "feedback": feedback(kind)}}
        for kind in NO_GAIN.draw(seed)
    ]
    config = {
        "prompts": [START],
        "providers": ["file://agent.cjs"],
        "defaultTest": {"assert": [{"type": "equals", "value": "Right."}]},
        "tests": tests,
    }
    with tempfile.TemporaryDirectory() as folder, HTTPServer(("127.0.0.1", 0), Reviser) as server:
        Path(folder, "agent.cjs").write_text(_AGENT)
        Path(folder, "promptfooconfig.json").write_text(json.dumps(config))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = {
            "OPENAI_API_KEY": "unused",
            "OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1",
            "PROMPTFOO_CONFIG_DIR": f"{folder}/.promptfoo",
            "PROMPTFOO_CACHE_ENABLED": "false",
        }
        printed = subprocess.check_output(
            [BIN / "promptfoo", "optimize"], cwd=folder, env=os.environ | variables, text=True
        )
        server.shutdown()
        return "improved on the baseline" in printed, Path(folder, "runs").stat().st_size
