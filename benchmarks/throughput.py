"""The retail agent at `-j 16` against one worker, when each model call takes a second.

The model is a loopback mock behind the real SDK. It reads five times and then reports, as a typical
run has six steps. A customer who writes again adds one, so throughput is counted in model calls.
Each worker has 15 runs, and the times are of the whole command, start-up included.
"""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import copy_suite, measure

STEPS = 6
_READ = {"name": "read_policy", "arguments": '{"topic": "returns"}'}
_REPORT = json.dumps({"status": "done", "reply": "Sorry.", "items": []})


class SlowModel(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        step = sum(message["role"] == "assistant" for message in request["messages"]) + 1
        calls = [{"id": f"call_{step}", "type": "function", "function": _READ}]
        message = {"content": _REPORT} if step >= STEPS else {"tool_calls": calls}
        usage = {"prompt_tokens": 3000, "completion_tokens": 30}
        time.sleep(1)
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}], "usage": usage}).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64


def calls_per_second(folder: Path, port: int, workers: int, runs: int) -> float:
    variables = {
        "RATCHET_MODEL": "openai:chat:gpt-6.1-sol",
        "RATCHET_CASES": "10",
        "OPENAI_API_KEY": "unused",
        "OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1",
    }
    only = ["--filter-metadata", "agent=retail", "--filter-prompts", "baseline"]
    sized = ["--filter-first-n", str(runs), "-j", str(workers)]
    cost = measure(
        ["promptfoo", "eval", "--no-table", *only, *sized, "-o", "out.json"], folder, variables
    )
    stats = json.loads((folder / "out.json").read_bytes())["results"]["stats"]
    if stats["failures"] != runs:
        raise SystemExit(f"Not every run was graded: {stats}")
    calls: int = stats["tokenUsage"]["numRequests"]
    print(f"-j {workers}: {runs} runs, {calls:,} calls in {cost.wall:.0f} s")
    return calls / cost.wall


def main() -> None:
    with Server(("127.0.0.1", 0), SlowModel) as server, TemporaryDirectory() as scratch:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        folder = Path(scratch)
        copy_suite(folder)
        one = calls_per_second(folder, server.server_port, workers=1, runs=15)
        many = calls_per_second(folder, server.server_port, workers=16, runs=240)
        server.shutdown()
    print(f"Ratio: {many / one:.1f}")


if __name__ == "__main__":
    main()
