"""A support agent in a simulated store."""
