"""Text that may be revised, wherever it lives: in a file, in code, or in YAML or JSON."""
