"""Where a change to a model would cost, for simplifying it without its rows."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..design import Observations, Predictor, Training
from ..objectives import Objective
from .box_sums import BoxSums, locate
from .footprints import Footprint
from .marginals import Marginal
from .round_numbers import roundest_between

# The correlations are kept for so many predictors.
_MOST_CORRELATED = 64
# The rows that are read for the histograms, and for the correlations.
_MOST_ROWS, _MOST_CORRELATED_ROWS = 2**20, 2**14
# Round numbers are looked for in so many places along a predictor.
_ROUND_CUTS = 256
# The least curvature of a row, as a share of the mean.
_FLOOR = 0.03


@dataclass(frozen=True, eq=False)
class Sketch:
    """Rows, each counted by its weight times the curvature of its loss, as a Gaussian copula.

    Attributes
    ----------
    histograms : tuple of Footprint
        One for each predictor that the model uses, cut at all its cuts and at round numbers. The
        mass is the share of a cell.
    correlation : ndarray
        Of the ranks of the first of these predictors. The others count as independent.
    """

    histograms: tuple[Footprint, ...]
    correlation: Floats

    def __post_init__(self) -> None:
        size = min(len(self.correlation), len(self.histograms))
        if self.correlation.shape != (size, size) or not (np.abs(self.correlation) <= 1).all():
            raise ValueError("The correlations do not fit the histograms.")

    @classmethod
    def guessed(cls, store: BoxSums, marginals: tuple[Marginal, ...]) -> "Sketch":
        """Make do with coarse histograms, or with cuts that are taken to follow the rows."""
        histograms = []
        for k in _used(store):
            cuts, marginal = store.cuts[k], marginals[k]
            below = np.r_[0, marginal.counts.cumsum()] + marginal.n_missing
            if not len(marginal.counts):
                below = np.arange(1.0, len(cuts) + 2)
            elif marginal.lists_values:
                below = np.r_[below[marginal.edges.searchsorted(cuts)], below[-1]]
            else:
                below = np.r_[np.interp(cuts, marginal.edges, below), below[-1]]
            histograms.append(Footprint((k,), (cuts,), np.diff(below, prepend=0) / below[-1]))
        return cls(tuple(histograms), np.eye(0))

    def draw(self, n_rows: int, n_columns: int) -> Floats:
        """Make up coded rows that fill each histogram evenly. They are always the same."""
        normal = np.random.default_rng(0).standard_normal((len(self.histograms), n_rows))
        spreads, axes = np.linalg.eigh(self.correlation)
        normal[: len(axes)] = (axes * np.sqrt(spreads.clip(0))) @ axes.T @ normal[: len(axes)]
        x = np.full((n_rows, n_columns), np.nan, order="F")
        for histogram, scores in zip(self.histograms, normal, strict=True):
            cells = histogram.mass.cumsum()[:-1].searchsorted((np.arange(n_rows) + 0.5) / n_rows)
            x[scores.argsort(), histogram.columns[0]] = np.r_[np.nan, histogram.cuts[0]][cells]
        return x


def curvatures_of(objective: Objective, observed: Observations, scores: Floats) -> Floats:
    """Return how much a small change of each row's scores, which lack the offset, would cost."""
    curvatures = objective.derivatives(observed.y, observed.shifted(scores))[1].sum(axis=1)
    # A row whose class is all but certain has no curvature, yet a large change would cost it much.
    return np.asarray(observed.weighted(curvatures + _FLOOR * curvatures.mean() + 1e-300))


def sketch_of(
    objective: Objective, intercept: Floats, store: BoxSums, rows: Training, nthreads: int
) -> Sketch:
    """Sketch some rows for the model that has this intercept and these components."""
    many = slice(None, None, -(-len(rows) // _MOST_ROWS))
    x, scores = rows.x[many], np.tile(intercept, (len(rows.x[many]), 1))
    if not objective.is_quadratic:
        scores += store.total(x, nthreads=nthreads)
    shares = curvatures_of(objective, rows.take(many), scores)
    shares = shares / shares.sum()
    few = slice(None, None, -(-len(x) // _MOST_CORRELATED_ROWS))
    histograms, ranks = [], []
    for k in _used(store):
        cuts = _with_round_cuts(rows.design.predictors[k], store.cuts[k], x[:, k])
        cells = locate((cuts,), x[:, k, None], nthreads)[0]
        mass = np.bincount(cells, shares, len(cuts) + 1).astype(float)
        histograms.append(Footprint((k,), (cuts,), mass))
        ranks.append((mass.cumsum() - mass / 2 - 0.5)[cells[few]] * np.sqrt(shares[few]))
    centred = np.reshape(ranks[:_MOST_CORRELATED], (-1, len(shares[few])))
    centred /= np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)
    # BLAS may round otherwise on another number of threads.
    correlation = (centred @ centred.T).round(3) + 0.0
    np.fill_diagonal(correlation, 1)
    return Sketch(tuple(histograms), correlation)


def _used(store: BoxSums) -> list[int]:
    return sorted(set().union(*store.columns), key=lambda k: (-len(store.cuts[k]), k))


def _with_round_cuts(predictor: Predictor, cuts: Floats, column: Floats) -> Floats:
    """Add the roundest number between neighbouring quantiles, and in the gap below a cut."""
    values = np.sort(column[np.isfinite(column)])
    if predictor.kind == "factor" or not len(values):
        return cuts
    quantiles = np.unique(values[np.linspace(0, len(values) - 1, _ROUND_CUTS).astype(int)])
    # An even choice among the cuts follows the model to where the rows are few.
    chosen = cuts[:: 1 + len(cuts) // _ROUND_CUTS]
    chosen = chosen[(chosen > values[0]) & (chosen <= values[-1])]
    lower = np.r_[quantiles[:-1], chosen[:-1], values[values.searchsorted(chosen) - 1]]
    upper = np.r_[quantiles[1:], chosen[1:], chosen]
    return np.union1d(cuts, roundest_between(predictor, lower, upper))
