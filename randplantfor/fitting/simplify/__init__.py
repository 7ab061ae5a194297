"""Gives a pruned model a few round bands for each predictor."""

from .procedure import simplify

__all__ = ["simplify"]
