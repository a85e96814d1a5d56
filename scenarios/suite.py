"""Every case of the suite. promptfoo calls `tests`."""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "agents"))
sys.path.insert(0, str(Path(__file__).parents[1] / "assertions"))

import connect4_cases
import refund_cases
import retail_cases
import tictactoe_cases
from case_files import Test
from ratchet import InputError

AGENTS = (tictactoe_cases, connect4_cases, refund_cases, retail_cases)


def tests() -> list[Test]:
    try:
        found = [test for agent in AGENTS for test in agent.load()]
    except InputError as error:
        sys.exit(str(error))
    for case_id, count in Counter(test["metadata"]["id"] for test in found).items():
        if count > 1:
            sys.exit(f"{count} cases have the id {case_id}. Give each its own.")
    return found
