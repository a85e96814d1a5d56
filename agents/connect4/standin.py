"""A rule-based learner for offline runs. It knows only the tactics that its instructions name."""

import json
import re
from collections.abc import Callable, Sequence
from random import Random

from connect4.board import LEARNER, OPPONENT, ROWS, Board
from ratchet import Request, Script, UserMessage

SLIP = 0.02
"""The share of moves on which it forgets every tactic."""

_ROW = re.compile(r"^(?:[OX.] ){6}[OX.]$", re.MULTILINE)
_TACTICS: dict[str, Callable[[Board], Sequence[int]]] = {
    r"completes a line": Board.wins,
    r"\bblock": Board.threats,
    r"\babove": lambda board: [c for c in board.columns() if c not in board.play(c).wins()],
}


def player(request: Request, chance: Random) -> Script:
    question = request.messages[-1]
    rows = _ROW.findall(question.text) if isinstance(question, UserMessage) else []
    cells = [
        (mark, 1 << (ROWS + 1) * column + height)
        for height, row in enumerate(reversed(rows))
        for column, mark in enumerate(row.split())
    ]
    board = Board(*(sum(bit for mark, bit in cells if mark == own) for own in (LEARNER, OPPONENT)))
    if len(rows) != ROWS or not (columns := board.columns()):
        return
    if chance.random() >= SLIP:
        for mention, tactic in _TACTICS.items():
            if re.search(mention, request.instructions, re.IGNORECASE):
                columns = [column for column in tactic(board) if column in columns] or columns
    yield json.dumps({"column": chance.choice(columns)})
