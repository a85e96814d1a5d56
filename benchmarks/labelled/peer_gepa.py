"""PyPI's `gepa` on a labelled task, with the agent's model as its reflection model."""

import json
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch

from improving.peer_gepa import Setting
from labelled import agent
from labelled.task import Row, Task, is_right

DEFAULTS = Setting(validation=0.4)
"""It validates on as many cases as the tasks hold out."""
TUNED = Setting(minibatch=20, validation=0.2, selection="current_best")
REFLECTION_TOKENS = 1_500


class _Adapter:
    propose_new_texts = None

    def __init__(self, task: Task, seed: int) -> None:
        self._task, self._seed = task, seed
        self.runs = self.reflections = 0

    def evaluate(
        self, batch: list[Row], candidate: dict[str, str], capture_traces: bool = False
    ) -> Any:
        self.runs += len(batch)
        replies = self._task.replies(candidate["prompt"], batch)
        scores = list(map(float, map(is_right, replies, batch)))
        return EvaluationBatch(replies, scores, batch if capture_traces else None)

    def make_reflective_dataset(
        self, candidate: dict[str, str], eval_batch: Any, components_to_update: list[str]
    ) -> Mapping[str, Sequence[Mapping[str, Any]]]:
        runs = zip(eval_batch.trajectories, eval_batch.outputs, strict=True)
        return {"prompt": [_record(row, reply) for row, reply in runs]}

    def reflect(self, request: Any) -> str:
        self.reflections += 1
        seed = self._seed * 1000 + self.reflections
        return agent.chat([{"role": "user", "content": request}], REFLECTION_TOKENS, seed=seed)

    def log(self, message: str) -> None:
        """Keeps GEPA quiet."""


def optimise(task: Task, seed: int, budget: int, setting: Setting) -> tuple[str, int, int]:
    """The prompt that it returns, its runs and its reflections."""
    adapter: Any = _Adapter(task, seed)
    rows = task.rows("cases")
    Random(seed).shuffle(rows)
    cut = round(len(rows) * setting.validation)
    result: Any = optimize(
        {"prompt": task.prompt},
        trainset=rows[cut:],
        valset=rows[:cut],
        adapter=adapter,
        reflection_lm=adapter.reflect,
        reflection_minibatch_size=setting.minibatch,
        candidate_selection_strategy=setting.selection,
        stop_callbacks=lambda gepa_state: adapter.runs >= budget,
        logger=adapter,
        seed=seed,
    )
    return result.best_candidate["prompt"], adapter.runs, adapter.reflections


def _record(row: Row, reply: str) -> dict[str, str]:
    label = row["equals"] if isinstance(row["equals"], str) else json.dumps(row["equals"])
    feedback = "Correct." if is_right(reply, row) else f"Incorrect. The correct answer is: {label}"
    return {"Inputs": row["message"], "Generated Outputs": reply, "Feedback": feedback}
