"""The agent of every labelled task: one call at temperature 0. Each project gets a copy."""

import hashlib
import json
import os
from functools import cache
from pathlib import Path
from typing import Any

from openai import OpenAI

_client = cache(OpenAI)


def route(message: str, instructions: str) -> str:
    return _answer(instructions, f'Message: "{message}"\nWhich name?', 12)


def extract(message: str, instructions: str) -> str:
    return _answer(instructions, f'Message: "{message}"', 60)


def chat(messages: list[Any], most_tokens: int, **sampling: Any) -> str:
    """The reply is kept on disk, so a benchmark that is stopped goes on where it was."""
    request = {"model": os.environ["TASK_MODEL"], "messages": messages, **sampling}
    key = hashlib.sha256(json.dumps([request, most_tokens]).encode()).hexdigest()
    saved = Path(os.environ["TASK_REPLIES"], key)
    if not saved.exists():
        reply = _client().chat.completions.create(**request, max_tokens=most_tokens, timeout=3600)
        draft = saved.with_suffix(f".{os.getpid()}")
        draft.write_text((reply.choices[0].message.content or "").strip())
        draft.replace(saved)
    return saved.read_text()


def _answer(instructions: str, question: str, most_tokens: int) -> str:
    messages = [
        {"role": "system", "content": instructions.strip()},
        {"role": "user", "content": question},
    ]
    return chat(messages, most_tokens, temperature=0)
