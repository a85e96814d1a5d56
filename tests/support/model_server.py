"""A loopback server that answers Responses, Chat Completions and Messages from a script."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-planted-0123456789abcdefghij"
MODELS = ["openai:gpt-6.1-sol", "openai:chat:gpt-6.1-sol", "anthropic:claude-haiku-4-5"]
ABSENT = object()


@dataclass
class Say:
    """A reply, in the shape of whichever API asks. It uses 100 fresh input tokens, 30 read from
    the cache, 20 written to it and 10 of output."""

    text: object = None
    calls: list = field(default_factory=list)
    """Pairs of a name and the arguments: raw text, or a value to send as JSON."""
    cut_off: bool = False
    first_id: int = 0


@dataclass
class Raw:
    status: int
    body: object
    headers: dict = field(default_factory=dict)
    delay: float = 0


def _as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


def _responses(say):
    output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}]
    if say.text is not ABSENT:
        part = {"type": "output_text", "text": say.text, "annotations": []}
        content = None if say.text is None else [part]
        output.append({"type": "message", "id": "m", "role": "assistant", "content": content})
    output += [
        {
            "type": "function_call",
            "call_id": f"c{say.first_id + i}",
            "name": name,
            "arguments": _as_text(given),
        }
        for i, (name, given) in enumerate(say.calls)
    ]
    details = {"cached_tokens": 30, "cache_write_tokens": 20}
    return {
        "id": "r",
        "model": "gpt-6.1-sol",
        "status": "incomplete" if say.cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if say.cut_off else None,
        "output": output,
        "usage": {
            "input_tokens": 150,
            "input_tokens_details": details,
            "output_tokens": 10,
            "total_tokens": 160,
        },
    }


def _chat(say):
    message = {"role": "assistant"} | ({} if say.text is ABSENT else {"content": say.text})
    message["tool_calls"] = [
        {
            "id": f"c{i}",
            "type": "function",
            "function": {"name": name, "arguments": _as_text(given)},
        }
        for i, (name, given) in enumerate(say.calls)
    ]
    details = {"cached_tokens": 30, "cache_write_tokens": 20}
    return {
        "id": "c",
        "object": "chat.completion",
        "created": 1,
        "model": "gpt-6.1-sol",
        "choices": [
            {"index": 0, "message": message, "finish_reason": "length" if say.cut_off else "stop"}
        ],
        "usage": {
            "prompt_tokens": 150,
            "prompt_tokens_details": details,
            "completion_tokens": 10,
            "total_tokens": 160,
        },
    }


def _messages(say):
    content = [{"type": "thinking", "thinking": "", "signature": "sealed"}]
    if say.text is not ABSENT:
        content.append({"type": "text", "text": say.text})
    content += [
        {"type": "tool_use", "id": f"c{i}", "name": name, "input": {} if given == "" else given}
        for i, (name, given) in enumerate(say.calls)
    ]
    cache = {"cache_read_input_tokens": 30, "cache_creation_input_tokens": 20}
    return {
        "content": content,
        "stop_reason": "max_tokens" if say.cut_off else "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": 10, **cache},
    }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        answer = self.server.next_answer(body, self.headers)
        if isinstance(answer, Say):
            shapes = {"responses": _responses, "completions": _chat, "messages": _messages}
            answer = Raw(200, shapes[self.path.rpartition("/")[2]](answer))
        time.sleep(answer.delay)
        payload = _as_text(answer.body).encode()
        self.send_response(answer.status)
        headers = {"content-type": "application/json", "content-length": len(payload)}
        for name, value in (headers | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.headers = []
        self._script = []
        self._lock = threading.Lock()
        url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "OPENAI_BASE_URL": f"{url}/v1",
            "ANTHROPIC_BASE_URL": url,
            "OLLAMA_BASE_URL": url,
            "OPENAI_API_KEY": KEY,
            "ANTHROPIC_API_KEY": KEY,
        }

    def script(self, *answers):
        """Each answer is given once, and the last from then on. A function gets the request."""
        self._script = list(answers)

    def next_answer(self, body, headers):
        with self._lock:
            self.requests.append(body)
            self.headers.append(headers)
            answer = self._script.pop(0) if len(self._script) > 1 else self._script[0]
        return answer(body) if callable(answer) else answer

    def handle_error(self, *_):
        """A client that timed out has hung up."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
