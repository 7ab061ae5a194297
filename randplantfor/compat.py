"""Checks against the R package randomPlantedForest. They need R and the extra ``r``."""

from .r.live.comparison import Comparison, compare_with_r

__all__ = ["Comparison", "compare_with_r"]
