"""Factors whose levels R orders in a way that harms the model.

R codes the levels in the order of their outcomes on all rows. So each row's outcome is in its own
code, and an idle factor with many levels seems to predict even the rows that a family left out.
With three or more classes R applies the inverse of that order, which is as good as random.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...design import Training

# The order of so few levels leaks little, and a few splits set any of them apart.
_FEW_LEVELS = 8
# Ordering k idle levels on n rows seems to lower the error by the share k / n. Pruning drops a gain
# within the standard error, which is in proportion to 1 / sqrt(n). So the harm starts at a multiple
# of sqrt(n) levels, which simulations put at this.
_LEVELS_PER_ROOT = 0.8
# A factor is safe if its real effects decide the order: they have this many times the variance that
# chance would give, and a level has this many rows on average.
_DOMINANCE = 5
_AMPLE_ROWS = 25
# The standard deviations by which Pearson's statistic must exceed its mean under independence.
_Z = 3


def leaking(training: Training) -> list[str]:
    """Return the factors that together have too many levels for the rows."""
    n_rows, spare_levels = float(len(training)), {}
    if training.design.outcome.classes:
        # With a rare class the log-loss is small, so the leak weighs as it would on fewer rows.
        shares = np.unique(training.y, return_counts=True)[1] / n_rows
        n_rows *= min(1, -2 * float(shares @ np.log(shares)))
    for name, n_levels, dependence in _reordered(training):
        if dependence < _DOMINANCE or n_rows < _AMPLE_ROWS * n_levels:
            spare_levels[name] = n_levels - 2
    leaks = sum(spare_levels.values()) > _LEVELS_PER_ROOT * math.sqrt(n_rows)
    return list(spare_levels) if leaks else []


def scrambled(training: Training) -> list[str]:
    """Return the factors that tell three or more classes apart, and so need their levels sorted."""
    n_classes = len(training.design.outcome.classes or ())
    if n_classes < 3:
        return []
    return [
        name
        for name, n_levels, dependence in _reordered(training)
        if dependence > 1 + _Z * math.sqrt(2 / (n_levels - 1) / (n_classes - 1))
    ]


def _reordered(training: Training) -> Iterator[tuple[str, int, float]]:
    """Yield the factors of many levels that R reorders, their levels and their `_dependence`."""
    design = training.design
    for predictor, codes in zip(design.predictors, training.x.T, strict=True):
        n_levels = len(predictor.levels) - len(predictor.unused_levels)
        if n_levels > _FEW_LEVELS and predictor.name not in design.kept_order:
            yield predictor.name, n_levels, _dependence(codes.astype(np.intp), training)


def _dependence(codes: NDArray[np.intp], training: Training) -> float:
    """Return the variance of the outcome between the levels, over what chance would make it."""
    counts, y = np.bincount(codes), training.y
    columns = [y == label for label in np.unique(y)] if training.design.outcome.classes else [y]
    between = [
        np.sum(np.bincount(codes, column - column.mean()) ** 2 / counts.clip(1)) / column.var()
        for column in columns
        if column.var() > 0
    ]
    return float(sum(between) / len(columns) / max(int(np.count_nonzero(counts)) - 1, 1))
