"""Confidence bands of components."""
