"""What an agent is built from: tools, the tool loop and the record of a run."""
