import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "agents"))

from ratchet import Provider
from refund import agent, standin

call_api = Provider(agent.run, standin.player)
