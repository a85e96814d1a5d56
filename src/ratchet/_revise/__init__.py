"""Writes the next version from saved results."""
