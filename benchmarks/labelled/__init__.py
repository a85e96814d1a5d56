"""Labelled tasks on a real model, and the optimisers that are measured on them."""
