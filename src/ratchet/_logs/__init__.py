"""`ratchet cases`: from logged conversations to a case file."""
