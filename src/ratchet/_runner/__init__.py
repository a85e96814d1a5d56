"""Runs chosen cases through promptfoo, round after round, within a budget."""
