"""Grades saved runs again, with the checks as they are now."""
