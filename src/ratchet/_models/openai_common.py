"""What the adapters on the `openai` SDK share."""

import hashlib
import json
import os
from typing import Any

import openai

from ratchet._errors import InputError
from ratchet._models.faults import http_client
from ratchet._models.interface import Request, Settings, ToolCall, ToolSpec, Usage

REFUSALS = ("bio_policy", "cyber_policy", "misalignment_policy_violation", "invalid_prompt")
"""OpenAI files these as errors. They are an answer to what was asked, and no outage."""


def client(
    settings: Settings, api_key: str | None = None, base_url: str | None = None
) -> openai.OpenAI:
    if not (api_key or os.environ.get("OPENAI_API_KEY")):
        raise InputError("OPENAI_API_KEY is not set. Set it, to any text for a keyless server.")
    return openai.OpenAI(
        api_key=api_key,
        base_url=base_url,
        timeout=settings.timeout,
        max_retries=settings.retries,
        http_client=http_client(openai),
    )


def cache_key(request: Request) -> str:
    """Sends requests that start alike to the same cache."""
    return hashlib.sha256(request.instructions.encode()).hexdigest()[:32]


def function(tool: ToolSpec) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "parameters": tool.parameters}


def echoed_arguments(call: ToolCall) -> str:
    """The arguments to send back as history. Some servers refuse a history with broken JSON."""
    return call.arguments if call.parsed() else "{}"


def read_arguments(arguments: object) -> str:
    """Compatible servers also send null, or the object itself."""
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def read_usage(prompt: int, details: Any, output: int) -> Usage:
    """OpenAI's count of input tokens includes those read from and written to the cache."""
    read = getattr(details, "cached_tokens", None) or 0
    written = getattr(details, "cache_write_tokens", None) or 0
    return Usage(max(0, prompt - read - written), read, written, output)
