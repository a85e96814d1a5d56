"""Turns what goes wrong inside either SDK into one clear line, and bounds the SDKs' waiting."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, replace
from email.utils import parsedate_to_datetime
from functools import partial
from types import ModuleType
from typing import Any

from ratchet._errors import ModelError, ModelUnavailableError
from ratchet._json import DEEPEST, mended
from ratchet._models.interface import Reply, ToolCall
from ratchet._secrets import redact

LONGEST_WAIT = 120
"""Seconds. OpenAI's SDK gives up past this; Anthropic's would sleep for as long as it is told."""

_OWN_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OLLAMA_API_KEY")
_NO_CREDIT = re.compile(
    r"insufficient_quota|billing_(error|not_active)|(spend|usage)_limit_exceeded"
    r"|credit_balance_exhausted|credit balance is (too )?low|API usage limits"
)
_FIXES = {
    401: "Check the API key.",
    403: "Check what the API key may use.",
    404: "Check the model's name and the base URL.",
}


def http_client(sdk: ModuleType) -> Any:
    """The SDK's own HTTP client, told not to retry where that is of no use."""

    def refuse_retry(response: Any) -> None:
        broke = response.status_code == 429 and _NO_CREDIT.search(str(response.read()))
        if broke or asked_wait(response.headers) > LONGEST_WAIT:
            response.headers["x-should-retry"] = "false"

    return sdk.DefaultHttpxClient(event_hooks={"response": [refuse_retry]})


@contextmanager
def explained(sdk: ModuleType, model: str) -> Iterator[None]:
    """Wrap one call and the reading of its reply."""
    try:
        yield
    except sdk.APIStatusError as error:
        status = error.status_code
        message = f"{model} answered {status}: {one_line(error.body)}."
        if status in _FIXES:
            raise ModelUnavailableError(f"{message} {_FIXES[status]}", status) from None
        if (wait := asked_wait(error.response.headers)) > LONGEST_WAIT:
            fix = f"It asks for a wait of {wait / 60:,.0f} minutes."
            raise ModelUnavailableError(f"{message} {fix}", 429) from None
        if status == 402 or _NO_CREDIT.search(str(error.body)):
            raise _without_credit(message) from None
        raise ModelError(message) from None
    except sdk.APITimeoutError:
        raise ModelError(f"{model} timed out. RATCHET_TIMEOUT sets the limit.") from None
    except sdk.APIConnectionError as error:
        cause = one_line(str(error.__cause__ or error))
        raise ModelError(f"{model} cannot be reached: {cause}. Check the base URL.") from None
    except (
        AttributeError,
        ArithmeticError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        # Neither SDK validates a reply, so a body of the wrong shape fails where it is read.
        raise ModelError(f"{model} sent an unreadable reply: {one_line(str(error))}.") from None


def received(reply: Reply) -> Reply:
    """A reply that can be graded, saved and sent back. Raises ValueError where it is garbage."""
    counts = astuple(reply.usage) if reply.usage else ()
    if not all(type(count) is int and 0 <= count < 2**53 for count in counts):
        raise ValueError(f"its counts of tokens are {counts}")
    if not all(isinstance(call.name, str) for call in reply.calls):
        raise ValueError("a tool call has no name")
    # Any other secret stays, for a check may be there to catch the model giving it away.
    mend = partial(mended, edit=partial(redact, names=_OWN_KEYS), room=2 * DEEPEST)
    calls = tuple(ToolCall(*map(mend, astuple(call))) for call in reply.calls)
    return replace(reply, text=mend(reply.text), calls=calls, native=mend(reply.native))


def raise_for_error_body(model: str, response: Any) -> None:
    """Gateways report some failures with status 200."""
    if error := getattr(response, "error", None):
        message = f"{model} answered with an error: {one_line(error)}."
        raise _without_credit(message) if _NO_CREDIT.search(str(error)) else ModelError(message)


def _without_credit(message: str) -> ModelUnavailableError:
    return ModelUnavailableError(f"{message} Check the account's credit.", 429)


def asked_wait(headers: Any) -> float:
    with suppress(LookupError, TypeError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(LookupError, TypeError, ValueError):
        return float(headers["retry-after"])
    with suppress(LookupError, TypeError, ValueError):
        return float(parsedate_to_datetime(headers["retry-after"]).timestamp()) - time.time()
    return 0


def one_line(body: Any) -> str:
    """A server's own words about a failure, short and without secrets."""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    text = redact(str(getattr(body, "message", body) or "no detail"))
    return " ".join(text.split())[:300].rstrip(".")
