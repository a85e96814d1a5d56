"""Finds guards on tool calls, and verifies them on recorded runs."""
