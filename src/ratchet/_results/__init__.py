"""Saved promptfoo results, as typed records."""
