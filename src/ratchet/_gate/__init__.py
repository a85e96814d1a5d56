"""Whether a change is safe to merge."""
