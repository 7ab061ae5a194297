"""The little that a model keeps of each predictor's training values."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Offsets
from ..design import Design
from .box_sums import Cuts

_BINS = 32


@dataclass(frozen=True, eq=False)
class Marginal:
    """The range and a coarse histogram of one of the fit's columns, in coded values.

    Attributes
    ----------
    low, high : float
        The smallest and largest value, which may be infinite; NaN if all were missing.
    edges : ndarray
        The edges of equal bins over the finite values. If it is as long as `counts`, the column
        has few values (or is a factor), and these are the values.
    counts : ndarray of int64
        Empty if the training rows are not known.
    n_missing : int
    """

    low: float
    high: float
    edges: Floats
    counts: Offsets
    n_missing: int


def marginals_of(design: Design, x: Floats, cuts: Cuts) -> tuple[Marginal, ...]:
    """Summarise the coded training columns, whose `cuts` lie between all their values."""
    return tuple(
        _marginal(column, predictor.kind == "factor" or len(own) < _BINS)
        for column, own, predictor in zip(x.T, cuts, design.predictors, strict=True)
    )


def _marginal(column: Floats, by_value: bool) -> Marginal:
    present = column[~np.isnan(column)]
    finite = present[np.isfinite(present)]
    low, high = (present.min(), present.max()) if len(present) else (np.nan, np.nan)
    if by_value:
        edges, counts = np.unique(finite, return_counts=True)
    else:
        # In this form the edges cannot overflow.
        shares = np.linspace(0, 1, _BINS + 1)
        edges = np.sort(finite.min() * (1 - shares) + finite.max() * shares)
        counts = np.histogram(finite.clip(edges[0], edges[-1]), edges)[0]
    return Marginal(float(low), float(high), edges, counts, len(column) - len(present))
