"""From a model's name to its adapter. An SDK is imported only when its model is named."""

import math
import os
from functools import cache
from typing import Any, get_args

from ratchet._errors import InputError
from ratchet._models.idle import IDLE, Idle
from ratchet._models.interface import STANDIN, Effort, Model, Settings

_FORMS = "openai:M, openai:chat:M, openai:agents-api:M, anthropic:M, ollama:M or standin"
_APIS = {
    "openai": ("responses", "chat", "agents-api"),
    "anthropic": ("messages",),
    "ollama": ("chat",),
}


def agent_model_name() -> str:
    """The agent's model. A key that happens to be set never chooses one."""
    return os.environ.get("RATCHET_MODEL", "").strip() or STANDIN


def parse_name(name: str) -> tuple[str, str, str]:
    """The vendor, the API and the model, whose own name may hold colons."""
    vendor, _, rest = name.partition(":")
    apis = _APIS.get(vendor, ("",))
    api, _, model = rest.partition(":")
    return (vendor, api, model) if api in apis else (vendor, apis[0], rest)


@cache
def connect(name: str, settings: Settings | None = None) -> Model:
    """The model that `name` stands for, named as in promptfoo. Makes no request."""
    if name == IDLE:
        return Idle()
    settings = settings or settings_from_environment()
    vendor, api, model = parse_name(name)
    match vendor, api:
        case "openai", "responses" if model:
            from ratchet._models.openai_responses import OpenAIResponses

            return OpenAIResponses(model, settings)
        case "openai" | "ollama", "chat" if model:
            from ratchet._models.openai_chat import OllamaChat, OpenAIChat

            return (OpenAIChat if vendor == "openai" else OllamaChat)(model, settings)
        case "openai", "agents-api" if model:
            from ratchet._models.openai_agents import OpenAIAgents

            return OpenAIAgents(model, settings)
        case "anthropic", "messages" if model:
            from ratchet._models.anthropic_messages import AnthropicMessages

            return AnthropicMessages(model, settings)
    raise InputError(f"Unknown model {name!r}. Use {_FORMS}.")


def settings_from_environment(effort_variable: str = "RATCHET_EFFORT") -> Settings:
    given: dict[str, Any] = {}
    if effort := os.environ.get(effort_variable):
        if effort not in get_args(Effort):
            choices = ", ".join(get_args(Effort))
            raise InputError(f"{effort_variable} is {effort!r}. Use one of {choices}.")
        given["effort"] = effort
    for field, kind, least in (
        ("max_tokens", int, 1),
        ("timeout", float, 0.1),
        ("retries", int, 0),
    ):
        variable = f"RATCHET_{field.upper()}"
        if text := os.environ.get(variable):
            try:
                given[field] = kind(text)
            except ValueError:
                given[field] = math.nan
            if not least <= given[field] < math.inf:
                raise InputError(f"{variable} is {text!r}. Use a number, {least} or more.")
    return Settings(**given)
