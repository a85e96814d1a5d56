"""Lets an agent act by its version's rules. A version that has none never loads the sandbox."""

from typing import TYPE_CHECKING, Any

from ratchet._agent.loop import Episode

if TYPE_CHECKING:
    from ratchet._learn.sandbox import Ruling


def apply_rules(episode: Episode, situation: Any) -> "Ruling | None":
    """The first rule that answers, with its answer, or None where the model must be asked."""
    if not episode.rules:
        return None
    from ratchet._learn.sandbox import first_ruling

    return first_ruling(episode.rules, situation)
