"""Factors whose levels R orders in a way that harms the model.

R codes the levels in the order of their outcomes on all rows. So each row's outcome is in its own
code, and an idle factor with many levels seems to predict even the rows that a family left out.
With three or more classes R applies the inverse of that order, which is as good as random.
"""

import math
from collections.abc import Iterator

import numpy as np

from ...arrays import Floats
from ...design import Training

# The order of so few levels leaks little, and a few splits set any of them apart.
_FEW_LEVELS = 8
# Ordering k levels seems to lower the error by k / n of it. Pruning drops a gain within the
# standard error, which is in proportion to the root of 1 / n. In simulations, idle factors are kept
# from about this many levels for each root of n.
_LEVELS_PER_ROOT = 0.8
_Z = 3


def leaking(training: Training) -> list[str]:
    """Return the factors that together have too many levels for the rows."""
    counts = {name: len(np.unique(codes)) for name, codes in _reordered(training)}
    n_rows = float(len(training))
    if training.design.outcome.classes:
        # A rare class has a small loss, against which the leak weighs more.
        shares = np.unique(training.y, return_counts=True)[1] / n_rows
        n_rows *= min(1, -2 * shares @ np.log(shares))
    n_free = sum(count - 2 for count in counts.values())
    return list(counts) if n_free > _LEVELS_PER_ROOT * math.sqrt(n_rows) else []


def scrambled(training: Training) -> list[str]:
    """Return the factors that tell three or more classes apart, and so need their levels sorted."""
    n_classes = len(training.design.outcome.classes or ())
    if n_classes < 3:
        return []
    return [name for name, codes in _reordered(training) if _are_related(codes, training.y)]


def _reordered(training: Training) -> Iterator[tuple[str, Floats]]:
    design = training.design
    for predictor, codes in zip(design.predictors, training.x.T, strict=True):
        n_levels = len(predictor.levels) - len(predictor.unused_levels)
        if n_levels > _FEW_LEVELS and predictor.name not in design.kept_order:
            yield predictor.name, codes


def _are_related(codes: Floats, classes: Floats) -> bool:
    """Apply Pearson's test of independence, in its normal approximation."""
    rows, columns = (np.unique(labels, return_inverse=True)[1] for labels in (codes, classes))
    counts = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(counts, (rows, columns), 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(codes)
    n_free = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return bool(((counts - expected) ** 2 / expected).sum() > n_free + _Z * math.sqrt(2 * n_free))
