"""How the versions compare."""
