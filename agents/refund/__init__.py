"""Decides the refund on a returned order. Its instructions leave out the fee for a late return."""
