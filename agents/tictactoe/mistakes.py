"""The names of O's mistakes, and the principle that each one breaks."""

from tictactoe.board import OPPONENT, free_cells, place, winning_cells

RULES = {
    "illegal move": "When you move, name exactly one free cell.",
    "missed win": "When a free cell completes a line of yours, take it.",
    "missed block": "When X has two in a line and you cannot win at once, block the third cell.",
    "fork trap": "When X's next move could make two threats at once, stop that fork.",
    "poor positional play": "When nothing is urgent, take the centre, or else a corner.",
    "missed chance": "When several moves are safe, take the one that X can most easily get wrong.",
}


def label_mistake(board: str, cell: int | None) -> str:
    """The study's name for a move that gives the game away."""
    if cell is None or cell not in free_cells(board):
        return "illegal move"
    after = place(board, cell)
    if winning_cells(after, OPPONENT):
        return "missed block" if len(winning_cells(board, OPPONENT)) == 1 else "fork trap"
    forks = (len(winning_cells(place(after, reply), OPPONENT)) > 1 for reply in free_cells(after))
    return "fork trap" if any(forks) else "poor positional play"
