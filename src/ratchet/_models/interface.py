"""What an agent or a reviser needs to know of a model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias

from ratchet import _json

Schema: TypeAlias = Mapping[str, Any]
Effort: TypeAlias = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Stop: TypeAlias = Literal["done", "cut_off", "refused"]


STANDIN = "standin"
"""The name of the rule-based player that the examples run on."""
NOTICE = "Stand-in: a rule-based player, not an LLM. These figures only show the machinery at work."


def is_real(model: str | None) -> bool:
    """What comes of one that is not is marked so, and has no dollars and no seconds."""
    return model != STANDIN


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens. The four counts never overlap, whichever way the vendor reports them."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> int:
        return self.prompt + self.output


def total_usage(usages: Iterable[Usage | None]) -> Usage | None:
    """The sum, which is unknown if any part is."""
    fresh = read = written = output = 0
    for usage in usages:
        if usage is None:
            return None
        fresh += usage.input
        read += usage.cache_read
        written += usage.cache_write
        output += usage.output
    return Usage(fresh, read, written, output)


def total_cost(costs: Iterable[float | None]) -> float | None:
    """The sum, which is unknown if any part is."""
    total = 0.0
    for cost in costs:
        if cost is None:
            return None
        total += cost
    return total


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: Schema


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """As the model wrote them, which may not be JSON."""

    def parsed(self) -> dict[str, Any] | None:
        """The arguments, or None where they are not a JSON object. Empty means none."""
        try:
            value = _json.parse(self.arguments.strip() or "{}")
        except ValueError:
            return None
        return value if isinstance(value, dict) else None


@dataclass(frozen=True, slots=True)
class UserMessage:
    text: str


@dataclass(frozen=True, slots=True)
class ToolResult:
    call_id: str
    content: str
    is_error: bool = False


@dataclass(frozen=True, slots=True)
class Reply:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    stop: Stop = "done"
    usage: Usage | None = None
    """None where the server reported none."""
    cost: float | None = None
    """US dollars, or None where the price is unknown."""
    cost_margin: float = 0
    """How much more it may have cost, where the usage is incomplete."""
    bookkeeping_seconds: float = 0
    """Time spent waiting for the usage after the answer had come. It is not task time."""
    native: Any = None
    """What the adapter must send back with the next request, such as signed reasoning."""


Message: TypeAlias = UserMessage | Reply | ToolResult


@dataclass(frozen=True, slots=True)
class Request:
    instructions: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    schema: Schema | None = None
    """The JSON Schema of the final reply, within the subset that strict mode accepts."""


@dataclass(frozen=True, slots=True)
class Settings:
    effort: Effort | None = None
    """None leaves it to the model: one that cannot reason refuses any value."""
    max_tokens: int = 16_000
    timeout: float = 300
    """Seconds for each attempt."""
    retries: int = 2


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def complete(self, request: Request) -> Reply:
        """Make one call. Raises ModelError where there is no usable reply."""
