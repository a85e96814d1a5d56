"""O: asks the model for each move, in a conversation of its own."""

from ratchet import Conversation, Episode, object_schema
from tictactoe.board import draw, free_cells

_MOVE = object_schema({"cell": {"type": "integer"}})


def choose(episode: Episode, board: str, refused: int | None = None) -> int | None:
    """The cell that the model names, legal or not, or None where it names none."""
    cells = ", ".join(map(str, free_cells(board)))
    question = f'{draw(board)}\n\nFree cells: {cells}. Your move as O, as {{"cell": number}}.'
    if refused is not None:
        question += f" Cell {refused} is not free."
    answer = Conversation(episode, schema=_MOVE).say(question)
    return int(answer.value["cell"]) if answer.ending == "answered" else None
