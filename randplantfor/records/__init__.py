"""Fitted models: immutable arrays that predict and print."""
