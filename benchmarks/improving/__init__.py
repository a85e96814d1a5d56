"""`ratchet improve` beside its peers, on scripted worlds. No figure here is about an LLM."""
