"""A model whose replies are kept in the store. A loop resumes by asking the same things again."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict

from pydantic import TypeAdapter

from ratchet._errors import ModelError
from ratchet._models.interface import Model, Reply, Request
from ratchet._runner.pace import Pace
from ratchet._runner.store import Store

_REPLY = TypeAdapter(Reply)


class StoredModel:
    """A request that one try of the job repeats is a new call each time."""

    def __init__(
        self,
        model: Model,
        store: Store,
        before_paying: Callable[[Request], Reply | None] = lambda _: None,
    ) -> None:
        self.name = model.name
        self.replayed = 0
        self._model = model
        self._store = store
        self._before_paying = before_paying
        self._asked: Counter[str] = Counter()

    def complete(self, request: Request) -> Reply:
        asked = json.dumps(asdict(request), sort_keys=True).encode()
        self._asked[key := hashlib.sha256(asked).hexdigest()[:24]] += 1
        self.replayed += 1

        def ask() -> object:
            self.replayed -= 1
            return asdict(self._before_paying(request) or self._patiently(request))

        return read_reply(self._store.once(f"{self.name} {key}-{self._asked[key]}", ask))

    def _patiently(self, request: Request) -> Reply:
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
