"""Which values of a predictor share a band."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints
from ...design import Predictor
from ...records.box_sums import BoxSums, locate
from ...records.footprints import Footprint
from ...records.round_numbers import floors

# The best bands are sought among at most so many cuts, since that takes the square of their number.
_MOST_STEPS = 1024
_N_CURVES = 32
# Moving a predictor's cuts to round values may lose this share of what its best cuts lose, plus
# this share of its variance.
_OF_LOSS, _OF_VARIANCE = 0.15, 1e-5

_Places = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Banding:
    """The band, from 0, of each cell of one predictor's histogram."""

    histogram: Footprint
    bands: _Places

    def of(self, values: Floats) -> _Places:
        """Return the bands of coded values."""
        return np.asarray(self.bands[locate(self.histogram.cuts, values[:, None])[0]])


def stretches(
    predictor: Predictor, store: BoxSums, histogram: Footprint, cells: Ints, max_bands: int
) -> Banding:
    """Cut a predictor, at round values, into the stretches within which the scores vary least.

    `cells`, of the shape (columns, rows), locate rows that count alike in the store's cuts.
    """
    (k,), (grid,) = histogram.columns, histogram.cuts
    starts = np.r_[0, grid.searchsorted(store.cuts[k], "right")]
    # Missing values keep their band: mixed into another, they could break a monotone effect.
    n_fixed = int(np.isneginf(store.cuts[k][:1]).any())
    steps = np.union1d(_some(len(starts)), [n_fixed])
    ends = np.r_[starts[steps], len(grid) + 1]
    below = np.r_[0, histogram.mass.cumsum()]
    curves = _curves(store, k, steps, (below[ends[:-1]] + below[ends[1:]]) / 2, cells, max_bands)
    sums = _Sums(curves.repeat(np.diff(ends), axis=0), histogram.mass)
    edges = sums.best_edges(ends[n_fixed:], max_bands - n_fixed)

    # Each cut now moves to the roundest value nearby that loses little.
    variance = sums.squares[edges[0] :].sum()
    loss = max(variance - sums.explained(edges[:-1], edges[1:]).sum(), 0)
    allowed = (_OF_LOSS * loss + _OF_VARIANCE * variance) / len(edges)
    coarseness = _coarseness(predictor, grid)
    for i in range(1, len(edges) - 1):
        places = np.arange(edges[i - 1] + 1, edges[i + 1])
        gains = sums.explained(edges[i - 1], places) + sums.explained(places, edges[i + 1])
        is_good = gains >= gains[edges[i] - places[0]] - allowed
        # It may not pass over a value that loses too much.
        run = np.cumsum(~is_good)
        is_good &= run == run[edges[i] - places[0]]
        edges[i] = places[np.lexsort((gains, coarseness[places - 1], is_good))[-1]]
    return Banding(
        histogram, edges[1 - n_fixed : -1].searchsorted(np.arange(len(grid) + 1), "right")
    )


def groups(store: BoxSums, histogram: Footprint, cells: Ints, max_bands: int) -> Banding:
    """Group the levels of a factor that act alike, wherever they lie in the order of its codes.

    That order follows the levels' mean outcomes, which other predictors may be the cause of.
    """
    (k,), (grid,) = histogram.columns, histogram.cuts
    steps = np.arange(len(store.cuts[k]) + 1)
    curves = _curves(store, k, steps, np.full(len(steps), 0.5), cells, 1)
    curves = curves[np.r_[0, store.cuts[k].searchsorted(grid, "right")]]
    curves -= histogram.mass @ curves
    # The levels are sorted along the first principal component of their curves.
    direction = np.linalg.eigh(curves.T * histogram.mass @ curves)[1][:, -1]
    order = np.argsort(curves @ (direction * np.sign(direction.sum() or 1)), kind="stable")
    ends = np.r_[_some(len(order)), len(order)]
    edges = _Sums(curves[order], histogram.mass[order]).best_edges(ends, max_bands)
    return Banding(histogram, edges[1:-1].searchsorted(order.argsort(), "right"))


def _some(count: int) -> _Places:
    """Return evenly spaced positions below `count`, at most `_MOST_STEPS` of them."""
    return np.arange(0, count, -(-count // _MOST_STEPS))


class _Sums:
    """Cumulative sums of curves, (cells, curves), from which any band's mean follows."""

    def __init__(self, curves: Floats, mass: Floats) -> None:
        # A cell without rows still weighs a little, so that every band has a mean.
        mass = mass + 1e-9 / len(mass)
        curves = curves - mass @ curves
        self.squares = mass * np.square(curves).sum(axis=1)
        self.below = np.r_[0, mass.cumsum()]
        self.totals = np.pad((curves * mass[:, None]).cumsum(axis=0), [(1, 0), (0, 0)])

    def explained(self, first: int | _Places, last: int | _Places) -> Floats:
        """Return the sum of squares that the mean of ``first <= cell < last`` explains."""
        squares = np.square(self.totals[last] - self.totals[first]).sum(axis=-1)
        return np.asarray(squares / (self.below[last] - self.below[first]))

    def best_edges(self, ends: _Places, max_bands: int) -> _Places:
        """Choose among `ends` the bands whose means explain most, by dynamic programming."""
        if len(ends) <= max_bands + 1:
            return ends.copy()
        products = self.totals[ends] @ self.totals[ends].T
        squares = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
        widths = np.subtract.outer(self.below[ends], self.below[ends])
        gains = np.divide(squares, widths, out=np.full_like(widths, -np.inf), where=widths > 0)
        best, choices = gains[:, 0], []
        for _ in range(max_bands - 1):
            choices.append((gains + best).argmax(axis=1))
            best = gains[np.arange(len(best)), choices[-1]] + best[choices[-1]]
        edges = [len(ends) - 1]
        for choice in reversed(choices):
            edges.append(choice[edges[-1]])
        return np.asarray(ends[np.unique([0, *edges])])


def _curves(
    store: BoxSums, k: int, steps: _Places, ranks: Floats, cells: Ints, max_bands: int
) -> Floats:
    """Trace the scores along the predictor `k`, with the others at rows' values: (steps, curves).

    `ranks` holds the share of the rows below each of the `steps`. Far from its rows a model may do
    anything, so the jump at a step is measured on a row whose own value lies near it. A curve adds
    up such jumps, and changes to another row about every other band.
    """
    which = [i for i, columns in enumerate(store.columns) if k in columns]
    n_blocks, phases = max(1, max_bands // 2), (np.arange(_N_CURVES) + 0.5) / _N_CURVES
    middles = (np.floor(ranks[1:, None] * n_blocks + phases) - phases + 0.5) / n_blocks
    # Reflecting at the ends keeps the curves there on different rows.
    places = (1 - np.abs(1 - np.abs(middles))) * (cells.shape[1] - 1)
    beside = cells.take(cells[k].argsort(kind="stable")[places.astype(np.intp).ravel()], axis=1)
    scores = []
    for side in (steps[:-1], steps[1:]):
        beside[k] = side.repeat(_N_CURVES)
        scores.append(store.evaluator.total(beside, np.array(which, np.int32), None, 1))
    jumps = (scores[1] - scores[0]).reshape(len(steps) - 1, _N_CURVES * store.weights.shape[1])
    return np.vstack([np.zeros(jumps.shape[1]), jumps.cumsum(axis=0)])


def _coarseness(predictor: Predictor, cuts: Floats) -> Floats:
    """Rate how round each cut is, by the coarsest round step of which it is a multiple."""
    finite, ranks = np.where(np.isfinite(cuts), cuts, 0), np.full(len(cuts), -np.inf)
    for level, rounded in enumerate(floors(predictor, finite)):
        ranks[np.isneginf(ranks) & (rounded == finite)] = -level
    return ranks
