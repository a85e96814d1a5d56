"""The gate against a git ref, and the lock that it holds a change to."""
