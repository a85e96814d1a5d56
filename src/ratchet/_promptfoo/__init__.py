"""Everything that knows how promptfoo is installed, launched and extended."""
