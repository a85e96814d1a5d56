import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "agents"))

from ratchet import Provider
from tictactoe import referee, standin

call_api = Provider(referee.run, standin.player)
