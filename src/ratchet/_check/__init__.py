"""`ratchet check`: what would make a verdict worthless, found before any money is spent."""
