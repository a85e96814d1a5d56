from pathlib import Path
from typing import Annotated

from ratchet._cli.common import AsJson, Config, emit, load_dotenv
from ratchet._cli.running import Fresh, Jobs, MaxCost, option
from ratchet._promptfoo.config import default_config


def judges(
    labels: Annotated[Path, option("FILE", "Replies, each with its case and `pass` or `fail`.")],
    config: Config = None,
    repeats: Annotated[int, option("N", "Grades of each reply. Default: 2.", min=1)] = 2,
    max_cost: MaxCost = None,
    workers: Jobs = None,
    fresh: Fresh = False,
    as_json: AsJson = False,
) -> None:
    """Measure each model-graded check against replies that you have labelled."""
    from ratchet._judges import command, text
    from ratchet._runner.budget import Budget
    from ratchet._runner.runner import RunSettings, open_runner
    from ratchet._runner.store import Job

    load_dotenv()
    settings = RunSettings(Budget(None, max_cost), workers=workers, outputs=[labels])
    with open_runner(config or default_config(), Job("judges", fresh=fresh), settings) as runner:
        emit(command.measure(runner, labels, repeats), text.render, as_json)
        runner.finished = True
