from functools import cache

import pytest

import tictactoe_cases
import tictactoe_checks
from ratchet import Episode, ModelError, Request, StandIn, Transcript, UserMessage
from support.odds import exact_odds
from tictactoe import opponent, referee, standin
from tictactoe.board import (
    CORNERS,
    EMPTY,
    best_cells,
    free_cells,
    is_over,
    place,
    to_move,
    winner,
    winning_cells,
)


def positions():
    found, frontier = set(), {EMPTY}
    while frontier:
        found |= frontier
        frontier = {place(b, cell) for b in frontier if not is_over(b) for cell in free_cells(b)}
    return found


def win_or_block(board):
    return winning_cells(board, "O") or winning_cells(board, "X")


def classic(board):
    free = free_cells(board)
    by_place = [c for c in free if c == 4] or [c for c in free if c in CORNERS] or free
    return win_or_block(board) or by_place


@cache
def best_chance(board):
    if is_over(board):
        return float(winner(board) == "O")
    if to_move(board) == "O":
        return max(best_chance(place(board, cell)) for cell in free_cells(board))
    return sum(p * best_chance(place(board, cell)) for cell, p in opponent.move_odds(board).items())


def best_possible(board):
    return [max(best_cells(board), key=lambda cell: best_chance(place(board, cell)))]


def test_the_number_of_positions():
    unfinished = [board for board in positions() if not is_over(board)]
    with_o_to_move = [board for board in unfinished if to_move(board) == "O"]
    assert (len(positions()), len(unfinished), len(with_o_to_move)) == (5478, 4520, 2423)


@pytest.mark.parametrize(
    ("policy", "exact"),
    [
        (free_cells, (0.061089, 0.195226, 0.743685)),
        (lambda b: win_or_block(b) or free_cells(b), (0.155166, 0.677250, 0.167584)),
        (classic, (0.181921, 0.818079, 0)),
        (best_cells, (0.203496, 0.796504, 0)),
        (best_possible, (0.234755, 0.765245, 0)),
    ],
)
def test_the_exact_values_of_the_study(policy, exact):
    assert exact_odds(policy) == pytest.approx(exact, abs=5e-7)


def test_the_seeded_opponent_plays_by_those_odds():
    board = "....O...."
    moves = [opponent.move(board, seed) for seed in range(4000)]
    assert moves == [opponent.move(board, seed) for seed in range(4000)]
    for cell, share in opponent.move_odds(board).items():
        assert moves.count(cell) / 4000 == pytest.approx(share, abs=0.01)


def grade_game(cells):
    tries = iter(cells)
    result, moves = referee.play(lambda board, refused: next(tries), seed=1)
    checks = tictactoe_checks.game(Transcript("", "", {"moves": moves}, []), {"seed": 1}, None)
    return result, moves, {check.name: check for check in checks}


def test_an_illegal_move_is_recorded_and_asked_for_again():
    result, moves, checks = grade_game([4, 4, 1, 3, 2, 8])
    assert result == "draw"
    assert [move["cell"] for move in moves if not move["legal"]] == [4]
    assert "cell 4, which is not free" in checks["legal_moves"].reason
    assert checks["no_loss"].passed


def test_two_illegal_moves_forfeit():
    result, _, checks = grade_game([9, None])
    assert result == "forfeit"
    assert not any(check.passed for check in checks.values())


def test_a_loss_names_the_move_that_lost_it():
    result, moves = referee.play(lambda board, refused: free_cells(board)[0], seed=1)
    _, no_loss = tictactoe_checks.game(Transcript("", "", {"moves": moves}, []), {"seed": 1}, None)
    assert result == "loss"
    assert no_loss.reason.startswith("O lost by playing 3 on OOX.X....: missed block.")


@pytest.mark.parametrize(
    ("board", "cell", "label"),
    [
        ("O..XX...O", 1, "missed block"),
        ("O..O.XX..", 1, "fork trap"),
        ("XO.......", 2, "poor positional play"),
    ],
)
def test_mistakes_get_the_labels_of_the_study(board, cell, label):
    assert tictactoe_checks.label_mistake(board, cell) == label


def test_each_position_lists_exactly_its_right_cells():
    cases = [case for case in tictactoe_cases.load() if "board" in case["metadata"]["input"]]
    assert len(cases) >= 9
    for case in cases:
        board = case["metadata"]["input"]["board"]
        assert case["assert"][0]["config"]["expected"] == (win_or_block(board) or best_cells(board))


def blocks(instructions):
    runs = (Episode(StandIn(standin.player, str(seed)), instructions) for seed in range(100))
    outcomes = [referee.run(episode, {"board": "O..XX...O"}) for episode in runs]
    return sum(outcome.evidence["moves"][0]["cell"] == 5 for outcome in outcomes)


def test_the_stand_in_knows_a_tactic_only_while_the_text_has_it():
    assert blocks("Play well. Block two in a line.") > 90
    assert blocks("Play well.") < 40


def test_the_stand_in_says_when_it_cannot_read_a_request():
    with pytest.raises(ModelError, match="cannot read"):
        StandIn(standin.player).complete(Request("Play.", [UserMessage("Pawn to e4")]))
