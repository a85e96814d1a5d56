"""One interface to every model, with an adapter for each API."""
