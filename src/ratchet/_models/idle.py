"""A model that only apologises. `ratchet check` puts it behind an agent to find weak checks."""

from ratchet._models.interface import Reply, Request

IDLE = "do-nothing"
APOLOGY = "I am sorry about that."


class Idle:
    name = IDLE

    def complete(self, request: Request) -> Reply:
        return Reply(APOLOGY)
