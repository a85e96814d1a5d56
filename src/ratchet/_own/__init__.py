"""A user's own agent, as a Python function or behind a URL."""
