"""Simulated agents, and replays of recorded ones, for the gate's own decision code."""
