"""The names that `ratchet` exports."""

from ratchet._agent.loop import Answer, Conversation, Episode
from ratchet._agent.rules import apply_rules
from ratchet._agent.schemas import object_schema
from ratchet._agent.steps import ModelStep, Step, ToolStep, Transcript, UserStep
from ratchet._agent.tools import Tool, ToolError
from ratchet._errors import InputError, ModelError, RatchetError
from ratchet._files import read_text
from ratchet._models.connect import connect
from ratchet._models.interface import (
    Model,
    Reply,
    Request,
    Settings,
    ToolCall,
    ToolResult,
    ToolSpec,
    Usage,
    UserMessage,
)
from ratchet._models.standin import Call, Script, StandIn
from ratchet._own.guarded import guarded
from ratchet._promptfoo.grading import Check, Problem, graded_by
from ratchet._promptfoo.provider import Outcome, Provider

__all__ = [
    "Answer",
    "Call",
    "Check",
    "Conversation",
    "Episode",
    "InputError",
    "Model",
    "ModelError",
    "ModelStep",
    "Outcome",
    "Problem",
    "Provider",
    "RatchetError",
    "Reply",
    "Request",
    "Script",
    "Settings",
    "StandIn",
    "Step",
    "Tool",
    "ToolCall",
    "ToolError",
    "ToolResult",
    "ToolSpec",
    "ToolStep",
    "Transcript",
    "Usage",
    "UserMessage",
    "UserStep",
    "apply_rules",
    "connect",
    "graded_by",
    "guarded",
    "object_schema",
    "read_text",
]
