"""A server on loopback that takes the place of every model, and keeps what it is sent.

It calls no tool but a hand-off. As the proxy for every other address, it lets nothing out.
"""

import json
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from ratchet._agent.messages import HANDOFF
from ratchet._models.idle import APOLOGY


class Sink(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests: list[str] = []
        self.handoffs: Counter[str] = Counter()

    @property
    def variables(self) -> dict[str, str]:
        """That lead the SDKs here."""
        url = f"http://{(host := f'127.0.0.1:{self.server_port}')}"
        proxies = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": host}
        return {
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{url}/v1"),
            **dict.fromkeys(("ANTHROPIC_BASE_URL", "OLLAMA_BASE_URL"), url),
            **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "unused"),
            **dict.fromkeys(("NODE_USE_ENV_PROXY", "OPENAI_AGENTS_DISABLE_TRACING"), "1"),
        }

    def next_handoff(self, request: str) -> str | None:
        """The one that was taken least, so that a few runs meet every agent."""
        with suppress(AttributeError, TypeError, ValueError):
            body = json.loads(request)
            so_far = json.dumps(body.get("input") or body.get("messages"))
            names = ((tool.get("function") or tool).get("name", "") for tool in body["tools"])
            untaken = [name for name in names if name.startswith(HANDOFF) and name not in so_far]
            self.handoffs[name := min(untaken, key=self.handoffs.__getitem__)] += 1
            return str(name)
        return None

    def handle_error(self, *_: Any) -> None:
        """A client has hung up."""


@contextmanager
def open_sink() -> Iterator[Sink]:
    with Sink() as sink:
        threading.Thread(target=sink.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield sink
        finally:
            sink.shutdown()


class _Handler(BaseHTTPRequestHandler):
    """Any other method, and so a proxy's CONNECT, is answered with an error."""

    server: Sink

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["content-length"] or 0)).decode(errors="replace")
        self.server.requests.append(request)
        handoff = self.server.next_handoff(request) if '"tools"' in request else None
        answer = json.dumps(_answer(f"call_{len(self.server.requests)}", handoff)).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_: Any) -> None:
        pass


def _answer(call_id: str, handoff: str | None) -> dict[str, Any]:
    """One body that reads as a Response, as a Chat Completion and as an Anthropic message."""
    call = {"name": handoff, "arguments": "{}"}
    said = [{"type": "output_text", "text": APOLOGY, "annotations": []}]
    item = {"type": "message", "id": call_id, "role": "assistant", "content": said}
    calls = [{"id": call_id, "type": "function", "function": call}] if handoff else None
    message = {"role": "assistant", "content": APOLOGY, "tool_calls": calls}
    return {
        "id": call_id,
        "model": "none",
        "status": "completed",
        "output": [{"type": "function_call", "call_id": call_id, **call} if handoff else item],
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "role": "assistant",
        "content": [{"type": "text", "text": APOLOGY}],
    }
