"""The code in a version: the form that it must have, and the sandbox that it runs in."""
