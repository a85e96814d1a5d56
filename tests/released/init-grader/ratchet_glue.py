"""Hands the agent and the cases that promptfooconfig.yaml names to promptfoo."""

from functools import partial
from pathlib import Path

from ratchet import project

HERE = Path(__file__).absolute().parent

call_api = partial(project.call_api, HERE)
tests = partial(project.tests, HERE)
