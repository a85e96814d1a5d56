"""What a command may spend, what it has spent, and the ways in which it is stopped."""

from dataclasses import dataclass

from ratchet._errors import RatchetError
from ratchet._results.records import Run


class StoppedError(RatchetError):
    """No more runs can be made. Those that ended are saved, and the same command resumes."""


class BudgetSpentError(StoppedError):
    pass


@dataclass(frozen=True, slots=True)
class Budget:
    max_runs: int | None = None
    max_cost: float | None = None


@dataclass(slots=True)
class Spent:
    """Retries count, and so do the runs taken over from an earlier try of the command."""

    runs: int = 0
    resumed: int = 0
    invalid: int = 0
    cost: float = 0
    """Dollars. Where a run's cost is a range, its upper end."""
    unpriced: int = 0
    """Valid runs of a real model that reported no cost."""

    def add(self, run: Run, resumed: bool) -> None:
        self.resumed += resumed
        self.runs += 1
        self.invalid += run.status == "invalid"
        self.cost += (run.cost or 0) + (run.transcript.cost_margin if run.transcript else 0)
        self.unpriced += run.cost is None and run.status != "invalid" and not run.by_standin

    def refusal(self, budget: Budget, in_flight: int) -> BudgetSpentError | None:
        """Why one more run must not start."""
        if budget.max_runs is not None and self.runs + in_flight >= budget.max_runs:
            return BudgetSpentError(f"The budget of {budget.max_runs:,} runs is spent.")
        if budget.max_cost is not None and self.cost >= budget.max_cost:
            return BudgetSpentError(f"The budget of ${budget.max_cost:g} is spent.")
        if budget.max_cost is not None and self.unpriced:
            return BudgetSpentError(
                "The provider reports no cost, so --max-cost cannot be kept. Use --max-runs."
            )
        return None
