"""The loop: run, revise, try, keep or drop, and confirm the finalist on held-out cases."""
