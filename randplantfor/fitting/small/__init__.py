"""Small models: sets of predictors are chosen on rough forests, and a forest is grown on them."""

from .procedure import small_model

__all__ = ["small_model"]
