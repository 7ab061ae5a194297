"""The little that a model keeps of each predictor's training values."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Floats, Offsets
from ..design import Training
from ..running import ROWS_FOR_THREADS, Run
from .binning import quantile_edges

_BINS = 32
# Edges are placed by about this many rows, and all rows are then counted.
_SAMPLE = 8192
# A bin with more than this share of the rows holds a tie.
_HEAVY = 0.05


@dataclass(frozen=True, eq=False)
class Marginal:
    """The range and a coarse histogram of one of the fit's columns, in coded values.

    Attributes
    ----------
    low, high : float
        The smallest and largest value, which may be infinite; NaN if all were missing.
    edges : ndarray
        The edges of bins over the finite values: even steps, and quantiles. If it is as long as
        `counts`, the column has few values (or is a factor), and these are the values.
    counts : ndarray of int64
        Rows, counted by weights that have a mean of 1. Empty if the training rows are not known.
    n_missing : int
    """

    low: float
    high: float
    edges: Floats
    counts: Offsets
    n_missing: int

    @property
    def lists_values(self) -> bool:
        """Whether the edges are the predictor's few values."""
        return 0 < len(self.counts) == len(self.edges)

    @property
    def n_rows(self) -> int:
        """About how many rows were counted."""
        return int(self.counts.sum()) + self.n_missing

    @property
    def ties(self) -> Floats:
        """Where the bins start that hold far more rows than a quantile's share."""
        return self.edges.take(np.flatnonzero(self.counts > _HEAVY * self.counts.sum()))

    @property
    def usual(self) -> float:
        """The most common of few values, or else the median."""
        if not len(self.counts):
            return self.low
        middle = self.counts.cumsum().searchsorted(self.counts.sum() / 2)
        return float(self.edges[self.counts.argmax() if self.lists_values else middle])


def marginals_of(rows: Training, nthreads: int = 1) -> tuple[Marginal, ...]:
    """Summarise the coded columns."""
    columns, is_heavy = range(rows.x.shape[1]), len(rows) >= ROWS_FOR_THREADS
    return tuple(Run(nthreads).map(partial(marginal_of, rows), columns, is_heavy))


def marginal_of(rows: Training, k: int) -> Marginal:
    """Summarise one column, without the stand-ins for values that training never saw."""
    values, mass, n_missing = rows.x[:, k], rows.mass, 0
    if rows.unknown is not None:
        values, mass = values[~rows.unknown[:, k]], _at(mass, ~rows.unknown[:, k])
    low, high = (np.fmin.reduce(values), np.fmax.reduce(values)) if len(values) else [np.nan] * 2
    if not (is_finite := np.isfinite(values)).all():
        n_missing = int(_whole(np.bincount(np.isnan(values), mass, 2))[1])
        values, mass = values[is_finite], _at(mass, is_finite)
    # A stride would beat with data that repeat, such as the hours of days.
    sample: slice | Offsets = slice(None)
    if len(values) > _SAMPLE:
        sample = np.random.default_rng(0).integers(len(values), size=_SAMPLE)
    edges = np.unique(values[sample])
    is_factor = bool(rows.design.predictors[k].levels)
    if is_factor or len(edges) <= _BINS:
        edges = np.sort(pd.unique(values))
    if is_factor or len(edges) <= _BINS:
        counts = np.bincount(edges.searchsorted(values), mass, len(edges))
    else:
        # In this form the edges cannot overflow.
        shares = np.linspace(0, 1, _BINS + 1)
        even = (values.min() * (1 - shares) + values.max() * shares).clip(low, high)
        # Whole numbers get whole edges, which are values that they can take.
        even = even if (edges % 1).any() else np.ceil(even).clip(max=values.max())
        edges = np.union1d(even, quantile_edges(values[sample], _BINS, _at(mass, sample))[0])
        counts = np.histogram(values, edges, weights=mass)[0]
    return Marginal(float(low), float(high), edges + 0.0, _whole(counts), n_missing)


def _at(mass: Floats | None, rows: slice | NDArray[Any]) -> Floats | None:
    return None if mass is None else mass[rows]


def _whole(counts: NDArray[Any]) -> Offsets:
    """Round weighted counts, but none down to 0."""
    return np.asarray(np.maximum(np.rint(counts), counts > 1e-9), np.int64)
