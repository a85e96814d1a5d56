"""An agent behind an HTTP URL."""

import json
import os
import re
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any
from urllib import request
from urllib.error import HTTPError

from ratchet import _json
from ratchet._errors import ModelError, ModelUnavailableError
from ratchet._models.connect import settings_from_environment
from ratchet._models.faults import LONGEST_WAIT, asked_wait, one_line
from ratchet._own.function import message_field

TOKEN = "RATCHET_AGENT_TOKEN"

_REPLY_KEYS = ("output", "reply", "response", "answer", "text", "content", "message")
_PAGE = re.compile(r"\s*<(!doctype html|html)", re.IGNORECASE)
_REFUSALS = (401, 403, 404, 429)


class _NoRedirects(request.HTTPRedirectHandler):
    """A redirect would drop the body, and might take the token to another host."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def is_url(agent: str) -> bool:
    return agent.startswith(("http://", "https://"))


def post(url: str, instructions: str, given: Mapping[str, Any]) -> Any:
    """The reply, in the form that a function would return it."""
    message = {"message": given[field]} if (field := message_field(given)) else {}
    body = json.dumps({**given, **message, "instructions": instructions}).encode()
    headers = {"Content-Type": "application/json"}
    if token := os.environ.get(TOKEN, "").strip():
        headers["Authorization"] = f"Bearer {token}"
    served = url.replace("$PORT", os.environ.get("PORT", ""))  # As `serve` sets it for each side.
    timeout = settings_from_environment().timeout
    try:
        opener = request.build_opener(_NoRedirects)
        with opener.open(request.Request(served, body, headers), timeout=timeout) as response:
            kind = response.headers.get_content_type()
            text = response.read().decode(response.headers.get_content_charset("utf-8"), "replace")
    except HTTPError as error:
        said = f"{url} answered {error.code}: {one_line(error.read().decode(errors='replace'))}."
        if (wait := asked_wait(error.headers)) > LONGEST_WAIT:
            said += f" It asks for a wait of {wait / 60:,.0f} minutes."
        if error.code in _REFUSALS:
            raise ModelUnavailableError(said, error.code) from None
        raise ModelError(said) from None
    except (OSError, HTTPException) as error:
        raise ModelError(f"{url} cannot be reached: {getattr(error, 'reason', error)}.") from None
    return _reply(url, kind, text)


def _reply(url: str, kind: str, text: str) -> Any:
    try:
        found = _json.parse(text)
    except ValueError:
        # Frameworks send plain text under any type, so the type alone does not show garbage.
        if (kind, text.lstrip()[:1]) == ("application/json", "{") or _PAGE.match(text):
            raise ModelError(f"{url} sent an unreadable reply: {one_line(text)}.") from None
        return text
    if not isinstance(found, dict):
        return found if isinstance(found, str) else text
    if found.get("error"):
        raise ModelError(f"{url} answered with an error: {one_line(found)}.")
    key = next((key for key in _REPLY_KEYS if key in found), None)
    return {**found, "output": found[key]} if key else found
