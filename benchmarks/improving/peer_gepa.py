"""PyPI's `gepa` on a scripted world."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from random import Random
from typing import Any, Literal

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch

from improving.worlds import START, Kind, World, feedback


@dataclass(frozen=True)
class Setting:
    minibatch: int = 3
    validation: float = 0.5
    """The share of the cases that it validates on. It trains on the others."""
    selection: Literal["pareto", "current_best"] = "pareto"

    def __str__(self) -> str:
        return f"minibatch {self.minibatch}, validation {self.validation:.0%}, {self.selection}"


DEFAULTS = Setting()
_SELECTIONS: tuple[Literal["pareto", "current_best"], ...] = ("pareto", "current_best")
SETTINGS = [Setting(*values) for values in product((3, 10, 20), (0.2, 0.5), _SELECTIONS)]


class _Adapter:
    propose_new_texts = None

    def __init__(self, world: World, luck: Random) -> None:
        self._world = world
        self._luck = luck
        self.runs = 0

    def evaluate(
        self, batch: list[Kind], candidate: dict[str, str], capture_traces: bool = False
    ) -> Any:
        self.runs += len(batch)
        chances = [self._world.chance(candidate["prompt"], kind) for kind in batch]
        scores = [float(self._luck.random() < chance) for chance in chances]
        return EvaluationBatch(scores, scores, batch if capture_traces else None)

    def make_reflective_dataset(
        self, candidate: dict[str, str], eval_batch: Any, components_to_update: list[str]
    ) -> Mapping[str, Sequence[Mapping[str, Any]]]:
        graded = zip(eval_batch.trajectories, eval_batch.scores, strict=True)
        return {"prompt": [{"Feedback": "Right." if ok else feedback(kind)} for kind, ok in graded]}

    def reflect(self, request: Any) -> str:
        _, prompt, rest = request.split("```", 2)
        lines = self._world.revise(prompt.strip(), [rest], self._luck)
        return "\n".join(["```", *lines, "```"])

    def log(self, message: str) -> None:
        """Keeps GEPA quiet."""


def optimise(
    world: World, seed: int, setting: Setting, budgets: Sequence[int]
) -> dict[int, tuple[int, str]]:
    """The runs made and the prompt returned, for each budget.

    GEPA looks at its budget only between iterations, so one long run passes through the very state
    in which each shorter one would have stopped.
    """
    adapter: Any = _Adapter(world, Random(f"luck {seed}"))
    cases = world.draw(seed)
    cut = round(len(cases) * setting.validation)
    results: dict[int, tuple[int, str]] = {}

    def spent(gepa_state: Any) -> bool:
        for budget in budgets:
            if adapter.runs >= budget and budget not in results:
                scores = gepa_state.program_full_scores_val_set
                best = gepa_state.program_candidates[scores.index(max(scores))]
                results[budget] = adapter.runs, best["prompt"]
        return len(results) == len(budgets)

    result: Any = optimize(
        {"prompt": START},
        trainset=cases[cut:],
        valset=cases[:cut],
        adapter=adapter,
        reflection_lm=adapter.reflect,
        reflection_minibatch_size=setting.minibatch,
        candidate_selection_strategy=setting.selection,
        stop_callbacks=spent,
        logger=adapter,
        seed=seed,
    )
    assert result.best_candidate == {"prompt": results[max(budgets)][1]}
    return results
