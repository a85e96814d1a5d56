import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "agents"))

from connect4 import referee, standin
from ratchet import Provider

call_api = Provider(referee.run, standin.player)
