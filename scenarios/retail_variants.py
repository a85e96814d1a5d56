"""Turns one scenario into numbered cases. Case 0 is the scenario as written; the rest are drawn.

Only a value with a tag is worked out. All other text stays text.
"""

import re
from ast import AST
from collections import ChainMap
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, partial
from random import Random
from typing import Any

import yaml
from simpleeval import InvalidExpression, SimpleEval

from ratchet.project import YamlLoader

_ID = re.compile(r"\b([A-Z]{3,4})-\d+\b")
_FIRST_DAY = date(2027, 3, 15)


class FormulaError(Exception):
    pass


@dataclass(frozen=True)
class Tagged:
    tag: str
    value: Any


class ScenarioLoader(YamlLoader):
    """Adds the tags, and leaves a date as text."""


def _construct(tag: str, loader: YamlLoader, node: Any) -> Tagged:
    listed = isinstance(node, yaml.SequenceNode)
    return Tagged(tag, loader.construct_sequence(node, deep=True) if listed else node.value)


for _tag in ("calc", "fill", "day", "between", "one_of"):
    ScenarioLoader.add_constructor(f"!{_tag}", partial(_construct, _tag))
ScenarioLoader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


@cache
def _parsed(formula: str) -> AST:
    tree: AST = SimpleEval.parse(formula)
    return tree


class Variant:
    def __init__(self, scenario: str, number: int) -> None:
        self._number = number
        self._chance = Random(f"{scenario} {number}")
        self.today = _FIRST_DAY + timedelta(self._chance.randrange(1, 365) if number else 0)
        self._values: dict[str, Any] = {}
        self._calculator = SimpleEval(names=self._values, functions={"min": min, "max": max})
        self._ids: dict[str, str] = {}

    def merge(self, layers: list[dict[str, Any]]) -> dict[str, Any]:
        """Lay files over one another. A later value, key or record replaces its namesake."""
        for name, value in ChainMap(*(layer.get("values", {}) for layer in layers[::-1])).items():
            self._values[name] = self._resolve(value)
        case: dict[str, Any] = {}
        records: dict[str, dict[str, Any]] = {}
        for layer in layers:
            case |= self._resolve({key: value for key, value in layer.items() if key != "values"})
            for table, rows in case.pop("records", {}).items():
                records.setdefault(table, {}).update((row["id"], row) for row in rows)
        return case | {"records": {table: list(rows.values()) for table, rows in records.items()}}

    def _resolve(self, node: Any) -> Any:
        """Work out the tags, and drop each list entry whose `if` is false."""
        if isinstance(node, Tagged):
            try:
                return self._work_out(node)
            except (
                InvalidExpression,
                SyntaxError,
                LookupError,
                TypeError,
                ValueError,
                ArithmeticError,
            ) as error:
                raise FormulaError(f"!{node.tag} {node.value}: {error}") from None
        if isinstance(node, dict):
            return {key: self._resolve(value) for key, value in node.items() if key != "if"}
        if isinstance(node, list):
            kept = (e for e in node if not isinstance(e, dict) or self._resolve(e.get("if", True)))
            return [self._resolve(entry) for entry in kept]
        return node

    def disguise(self, case: dict[str, Any]) -> dict[str, Any]:
        """Add other customers' orders, shuffle every table and renumber every id."""
        if not self._number:
            return case
        records = case["records"]
        for number in range(901, 901 + self._chance.randint(1, 3)):
            product = self._chance.choice(records["products"])
            for table, row in _stranger(number, product, self.today).items():
                records.setdefault(table, []).append(row)
        for rows in records.values():
            self._chance.shuffle(rows)
        known = [row["id"] for rows in records.values() for row in rows]
        numbers = self._chance.sample(range(1000, 10_000), len(known))
        self._ids = {i: f"{i.partition('-')[0]}-{n}" for i, n in zip(known, numbers, strict=True)}
        renumbered: dict[str, Any] = self._renumber(case)
        return renumbered

    def _work_out(self, node: Tagged) -> Any:
        match node.tag, node.value:
            case "between", [usual, low, high, *step]:
                return self._chance.randrange(low, high + 1, *step) if self._number else usual
            case "one_of", [usual, *_]:
                return self._chance.choice(node.value) if self._number else usual
            case "fill", str(text):
                return text.format_map(self._values)
            case "calc", str(formula):
                return self._calculator.eval(formula, _parsed(formula))
            case "day", str(formula):
                return str(self.today + timedelta(self._calculator.eval(formula, _parsed(formula))))
        raise ValueError("this tag takes another kind of value")

    def _renumber(self, node: Any) -> Any:
        if isinstance(node, str):
            return _ID.sub(lambda match: self._ids.get(match[0], match[0]), node)
        if isinstance(node, dict):
            return {self._ids.get(key, key): self._renumber(value) for key, value in node.items()}
        return [self._renumber(entry) for entry in node] if isinstance(node, list) else node


def _stranger(number: int, product: dict[str, Any], today: date) -> dict[str, dict[str, Any]]:
    customer, order, cents = f"CUS-{number}", f"ORD-{number}", product["list_price_cents"]
    delivered = {"status": "delivered", "delivered_on": str(today - timedelta(number % 7))}
    return {
        "customers": {"id": customer},
        "orders": {"id": order, "customer_id": customer, **delivered, "total_cents": cents},
        "lines": {
            "id": f"LINE-{number}",
            "order_id": order,
            "product_id": product["id"],
            "paid_cents": cents,
        },
        "payments": {"id": f"PAY-{number}", "order_id": order, "amount_cents": cents},
    }
