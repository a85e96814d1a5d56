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
    """Dollars, a judge's too. Where a run's cost is a range, its upper end."""
    dearest: float = 0
    """The most that one run cost. A crash that reports nothing is charged as much."""
    unpriced: int = 0
    """Replies of a real model, or of a judge, that reported no cost."""

    def add(self, run: Run, resumed: bool) -> None:
        self.resumed += resumed
        self.runs += 1
        self.invalid += run.status == "invalid"
        crashed = run.cost is None and run.output is None and (run.status == "failed" or run.erred)
        self.dearest = max(self.dearest, run.cost or 0)
        self.cost += self.dearest if crashed else (run.cost or 0) + (run.judge_cost or 0)
        self.cost += run.transcript.cost_margin if run.transcript else 0
        answered = run.status != "invalid" and not (crashed or run.by_standin)
        self.unpriced += (answered and run.cost is None) or run.judge_cost is None

    def refusal(self, budget: Budget, in_flight: int) -> BudgetSpentError | None:
        """Why one more run must not start."""
        if budget.max_runs is not None and self.runs + in_flight >= budget.max_runs:
            return BudgetSpentError(f"The budget of {budget.max_runs:,} runs is spent.")
        if budget.max_cost is not None and self.cost >= budget.max_cost:
            return BudgetSpentError(f"The budget of ${budget.max_cost:g} is spent.")
        if budget.max_cost is not None and self.unpriced:
            return BudgetSpentError(
                "The provider or a judge reports no cost, so --max-cost cannot be kept. "
                "Use --max-runs."
            )
        return None
