"""A model whose replies are kept in the store. A loop resumes by asking the same things again."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict

from pydantic import TypeAdapter

from ratchet._errors import InputError, ModelError
from ratchet._models.interface import Model, Reply, Request, is_real
from ratchet._runner.budget import Budget, Spent
from ratchet._runner.pace import Pace
from ratchet._runner.store import Store

_REPLY = TypeAdapter(Reply)


class StoredModel:
    """A request that one try of the job repeats is a new call each time.

    A stored reply counts against the budget too, so that a job resumes as it first ran.
    """

    def __init__(
        self,
        model: Model,
        store: Store,
        max_cost: float | None = None,
        spent: Spent | None = None,
        inherited: Callable[[Request], Reply | None] = lambda _: None,
    ) -> None:
        """`spent` is shared with the command's runs. `inherited` gives what a release saved."""
        self.name = model.name
        self.replies: list[Reply] = []
        self.replayed = 0
        self._model = model
        self._store = store
        self._budget, self._spent = Budget(None, max_cost), spent or Spent()
        self._inherited = inherited
        self._asked: Counter[str] = Counter()

    def complete(self, request: Request) -> Reply:
        asked = json.dumps(asdict(request), sort_keys=True).encode()
        self._asked[key := hashlib.sha256(asked).hexdigest()[:24]] += 1
        self.replayed += 1

        def ask() -> object:
            self.replayed -= 1
            return asdict(self._inherited(request) or self._patiently(request))

        reply = read_reply(self._store.once(f"{self.name} {key}-{self._asked[key]}", ask))
        self.replies.append(reply)
        self._spent.cost += (reply.cost or 0) + reply.cost_margin
        free = not is_real(self.name) or self.name.startswith("ollama:")
        if self._budget.max_cost is not None and reply.cost is None and not free:
            raise InputError(f"{self.name} has no price to hold --max-cost to. Use --max-runs.")
        return reply

    def _patiently(self, request: Request) -> Reply:
        if refusal := self._spent.refusal(self._budget, 0):
            raise refusal
        pace = Pace()
        while True:
            try:
                return self._model.complete(request)
            except ModelError as error:
                if not pace.will_wait(str(error), 0):
                    raise
                pace.wait()


def read_reply(saved: object) -> Reply:
    """Raises ValueError."""
    return _REPLY.validate_python(saved)
