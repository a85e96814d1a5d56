"""Connect Four: a game with too many positions to list."""
