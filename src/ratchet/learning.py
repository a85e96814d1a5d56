"""The public API for learning. It is apart from `ratchet` so that providers need not load it."""

from ratchet._learn.course import Answers, Course, Mistake, Review, Verifier
from ratchet._learn.loop import Learned, learn

__all__ = ["Answers", "Course", "Learned", "Mistake", "Review", "Verifier", "learn"]
