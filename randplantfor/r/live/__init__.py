"""Fits the same model in a running R, and compares the two."""
