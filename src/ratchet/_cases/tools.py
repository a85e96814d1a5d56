"""Checks on the tools that a run called."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ratchet import _json
from ratchet._agent.steps import RECORDED

EXPECTED, FORBIDDEN = "expected tool", "forbidden tool"

_CHECK = f"""\
const {{ tool, given, wanted }} = context.config;
const recorded = context.providerResponse?.metadata?.{RECORDED};
const steps = output?.ratchet_format ? output.steps : recorded && JSON.parse(recorded).steps;
if (!steps) return {{ pass: false, score: 0, reason: "The agent returned no steps to check." }};
const isObject = (x) => x !== null && typeof x === "object";
const holds = (x, y) => isObject(y)
  ? isObject(x) && x.length === y.length && Object.keys(y).every((key) => holds(x[key], y[key]))
  : x !== undefined && !isObject(x) && String(x) === String(y);
const calls = steps.filter((step) => step.kind === "tool");
const pass = wanted === calls.some((call) => call.name === tool && holds(call.arguments, given));
const shown = (name, x) => name + (Object.keys(x).length ? `(${{JSON.stringify(x)}})` : "");
const made = calls.map((call) => shown(call.name, call.name === tool ? call.arguments : {{}}));
const asked = `It must ${{wanted ? "" : "not "}}call ${{shown(tool, given)}}.`;
const reason = `${{asked}} It called: ${{made.join(", ") || "nothing"}}.`;
return {{ pass, score: Number(pass), reason }};
"""
"""The same code serves every case, so no text of a case is ever part of it."""


def tool_checks(stated: Sequence[tuple[str, Any]]) -> Iterator[dict[str, Any]]:
    """Arguments belong to the tool that is named before them. Raises ValueError."""
    checks: list[dict[str, Any]] = []
    for kind, cell in stated:
        if kind != "arguments":
            checks += ({"tool": n, "given": {}, "wanted": kind == "tool"} for n in _names(cell))
        elif expected := [check for check in checks if check["wanted"]]:
            expected[-1]["given"] = _arguments(cell)
        else:
            raise ValueError("expected arguments need an expected tool before them.")
    for config in checks:
        metric = EXPECTED if config["wanted"] else FORBIDDEN
        yield {"type": "javascript", "value": _CHECK, "metric": metric, "config": config}


def _names(cell: Any) -> list[str]:
    names = [str(n).strip() for n in (cell if isinstance(cell, list) else str(cell).split(","))]
    if odd := [name for name in names if not re.fullmatch(r"[\w.:/-]*", name)]:
        raise ValueError(f"{odd[0][:40]!r} is not the name of a tool. Put commas between names.")
    return list(filter(None, names))


def _arguments(cell: Any) -> dict[str, Any]:
    """JSON, or `name=value` with commas between."""
    if isinstance(cell, str) and not cell.lstrip().startswith("{") and "=" in cell:
        pairs = (pair.partition("=") for pair in re.split(r",(?=\s*\w+\s*=)", cell))
        return {name.strip(): value.strip() for name, _, value in pairs}
    try:
        return {**(_json.parse(cell) if isinstance(cell, str) else cell)}
    except (TypeError, ValueError):
        raise ValueError("write expected arguments as a JSON object, or as name=value.") from None
