"""A rule-based learner for offline runs. It knows only the tactics that its instructions name."""

import json
import re
from collections.abc import Callable, Sequence
from random import Random

from ratchet import Request, Script, UserMessage
from tictactoe.board import (
    CENTRE,
    CORNERS,
    FREE,
    LEARNER,
    OPPONENT,
    free_cells,
    place,
    winning_cells,
)

SLIP = 0.02
"""The share of moves on which it forgets every tactic."""

_ROW = re.compile(r"^([OX\d]) \| ([OX\d]) \| ([OX\d])$", re.MULTILINE)


def _allows_no_fork(board: str) -> list[int]:
    def allows_fork(after: str) -> bool:
        replies = winning_cells(after, LEARNER) or free_cells(after)
        return any(len(winning_cells(place(after, cell), OPPONENT)) > 1 for cell in replies)

    return [cell for cell in free_cells(board) if not allows_fork(place(board, cell))]


_TACTICS: dict[str, Callable[[str], Sequence[int]]] = {
    r"complet\w+ (a|your|the) line|winning (move|cell)": lambda b: winning_cells(b, LEARNER),
    r"\bblock": lambda b: winning_cells(b, OPPONENT),
    r"\bfork": _allows_no_fork,
    r"\bcent(re|er)\b": lambda _: [CENTRE],
    r"\bcorner": lambda _: CORNERS,
}


def player(request: Request, chance: Random) -> Script:
    question = request.messages[-1]
    rows = _ROW.findall(question.text) if isinstance(question, UserMessage) else []
    board = re.sub(r"\d", FREE, "".join(mark for row in rows for mark in row))
    if len(board) != 9 or FREE not in board:
        return
    cells = free_cells(board)
    if chance.random() >= SLIP:
        for mention, tactic in _TACTICS.items():
            if len(cells) > 1 and re.search(mention, request.instructions, re.IGNORECASE):
                cells = [cell for cell in tactic(board) if cell in cells] or cells
    yield json.dumps({"cell": chance.choice(cells)})
