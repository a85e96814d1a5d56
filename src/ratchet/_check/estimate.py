"""What an eval and a gate will cost."""

from collections.abc import Sequence
from statistics import fmean

from ratchet._check.report import Estimate
from ratchet._gate.decide import LOOKS, repeats_in_a_look
from ratchet._models.connect import parse_name
from ratchet._models.interface import STANDIN, Usage
from ratchet._models.prices import price
from ratchet._results.records import Case, Column, Run
from ratchet._revise.evidence import as_text, tokens_in

REPLY_TOKENS = 300


def estimate(
    label: str, column: Column, cases: Sequence[Case], model: str | None, saved: Sequence[Run]
) -> Estimate:
    """`saved` are earlier runs, of any version and any agent."""
    pairs = len(cases) * repeats_in_a_look(len(cases))
    fewest, most = 2 * pairs, 2 * pairs * len(LOOKS)
    cost, basis = _run_cost(column, cases, model, saved)
    if cost is None:
        return Estimate(label, len(cases), (fewest, most), None, None, None, basis)
    gate = fewest * cost, most * cost
    return Estimate(label, len(cases), (fewest, most), cost, len(cases) * cost, gate, basis)


def _run_cost(
    column: Column, cases: Sequence[Case], model: str | None, saved: Sequence[Run]
) -> tuple[float | None, str]:
    if model == STANDIN:
        return None, "The stand-in is free, and is not an LLM. --model prices a real one."
    vendor, _, name = parse_name(model or "")
    ids = {case.id for case in cases}
    runs = [run for run in saved if run.case.id in ids and run.status != "invalid"]
    runs = [run for run in runs if run.column.text == column.text] or runs
    if paid := [run.cost for run in runs if run.cost and _is_like(run, column, name)]:
        return fmean(paid), "Costs are the mean of the saved runs."
    if price(vendor, name, Usage()) is None:
        return None, "No price is known. --model openai:M or anthropic:M names the agent's model."
    if measured := [run for run in runs if run.usage]:
        costs = (sum(price(vendor, name, u) or 0 for u in _requests(run)) for run in measured)
        whose = "stand-in's" if measured[0].by_standin else "saved"
        return fmean(costs), f"Costs are the tokens of the {whose} runs, at the price of {name}."
    sent = tokens_in(column.text) + fmean(tokens_in(as_text(case.input)) for case in cases)
    return (
        price(vendor, name, Usage(input=round(sent), output=REPLY_TOKENS)),
        f"Costs assume one call to {name} for each run, with a reply of {REPLY_TOKENS} tokens. "
        "Tools and reasoning cost several times that.",
    )


def _is_like(run: Run, column: Column, model: str) -> bool:
    if run.transcript:
        return run.transcript.model.endswith(model)
    return run.column.provider == column.provider


def _requests(run: Run) -> list[Usage | None]:
    return [step.usage for step in run.transcript.model_steps] if run.transcript else [run.usage]
