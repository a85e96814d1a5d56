"""Paired statistics. Nothing here reads a file or runs a case."""
