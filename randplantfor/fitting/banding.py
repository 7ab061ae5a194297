"""Where to cut a predictor into a few bands."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Ints
from ..design import Predictor
from ..records.box_sums import BoxSums
from ..records.footprints import Footprint
from ..records.round_numbers import floors

_MOST_STEPS = 1024
_N_CURVES = 32
# What rounding all of a predictor's cuts may lose: of what its best cuts lose, and of its variance.
_OF_LOSS, _OF_VARIANCE = 0.15, 1e-5

_Places = NDArray[np.intp]


def choose_cuts(
    predictor: Predictor, store: BoxSums, histogram: Footprint, cells: Ints, max_bands: int
) -> Floats:
    """Return round cuts, among the histogram's, within which the scores vary least.

    `cells`, of the shape (columns, rows), locate rows that count alike in the store's cuts.
    """
    (k,), (grid,) = histogram.columns, histogram.cuts
    starts = np.r_[0, grid.searchsorted(store.cuts[k], "right")]
    # A cell without rows still weighs a little, so that every band has a mean.
    mass = histogram.mass + 1e-9 / len(histogram.mass)
    below = np.r_[0, mass.cumsum()]
    steps = np.arange(0, len(starts), -(-len(starts) // _MOST_STEPS))
    # Missing values keep their band: mixed into another, they could break a monotone effect.
    n_fixed = int(np.isneginf(store.cuts[k][:1]).any())
    steps = np.union1d(steps, [n_fixed])
    ends = np.r_[starts[steps], len(mass)]
    curves = _curves(store, k, steps, (below[ends[:-1]] + below[ends[1:]]) / 2, cells, max_bands)
    curves = curves.repeat(np.diff(ends), axis=0)
    curves -= mass @ curves
    totals = np.vstack([np.zeros(curves.shape[1]), (curves * mass[:, None]).cumsum(axis=0)])

    def explained(first: int | _Places, last: int | _Places) -> Floats:
        return np.asarray(
            np.square(totals[last] - totals[first]).sum(-1) / (below[last] - below[first])
        )

    ends = ends[n_fixed:]
    edges = ends[_best_edges(totals[ends], below[ends], max_bands - n_fixed)]
    variance = mass[edges[0] :] @ np.square(curves[edges[0] :]).sum(axis=1)
    loss = max(variance - explained(edges[:-1], edges[1:]).sum(), 0)
    allowed = (_OF_LOSS * loss + _OF_VARIANCE * variance) / len(edges)
    coarseness = _coarseness(predictor, grid)
    for i in range(1, len(edges) - 1):
        places = np.arange(edges[i - 1] + 1, edges[i + 1])
        gains = explained(edges[i - 1], places) + explained(places, edges[i + 1])
        is_good = gains >= gains[edges[i] - places[0]] - allowed
        # A cut moves only as far as it stays good all the way.
        run = np.cumsum(~is_good)
        is_good &= run == run[edges[i] - places[0]]
        edges[i] = places[np.lexsort((gains, coarseness[places - 1], is_good))[-1]]
    return np.asarray(grid[edges[1 - n_fixed : -1] - 1])


def _curves(
    store: BoxSums, k: int, steps: _Places, ranks: Floats, cells: Ints, max_bands: int
) -> Floats:
    """Trace the scores along a predictor, beside rows that lie nearby: (steps, curves).

    Far from the rows a model may do anything. So each curve changes to another row about every
    other band, and adds up the jumps that its rows see.
    """
    which = [i for i, columns in enumerate(store.columns) if k in columns]
    n_blocks, phases = max(1, max_bands // 2), (np.arange(_N_CURVES) + 0.5) / _N_CURVES
    middles = (np.floor(ranks[1:, None] * n_blocks + phases) - phases + 0.5) / n_blocks
    # Reflecting at the ends keeps the curves there on different rows.
    places = (1 - np.abs(1 - np.abs(middles))) * (cells.shape[1] - 1)
    beside = cells[:, cells[k].argsort(kind="stable")[places.astype(np.intp).ravel()]]
    scores = []
    for side in (steps[:-1], steps[1:]):
        beside[k] = side.repeat(_N_CURVES)
        rows = np.ascontiguousarray(beside)
        scores.append(store.evaluator.total(rows, np.array(which, np.int32), None, 1))
    jumps = (scores[1] - scores[0]).reshape(len(steps) - 1, _N_CURVES * store.weights.shape[1])
    return np.vstack([np.zeros(jumps.shape[1]), jumps.cumsum(axis=0)])


def _best_edges(totals: Floats, below: Floats, max_bands: int) -> _Places:
    """Find the bands whose means explain most, by dynamic programming over cumulative sums."""
    if len(below) <= max_bands + 1:
        return np.arange(len(below))
    products = totals @ totals.T
    squares = np.add.outer(products.diagonal(), products.diagonal()) - 2 * products
    widths = np.subtract.outer(below, below)
    gains = np.divide(squares, widths, out=np.full_like(widths, -np.inf), where=widths > 0)
    best, choices = gains[:, 0], []
    for _ in range(max_bands - 1):
        choices.append((gains + best).argmax(axis=1))
        best = gains[np.arange(len(best)), choices[-1]] + best[choices[-1]]
    edges = [len(below) - 1]
    for choice in reversed(choices):
        edges.append(choice[edges[-1]])
    return np.unique([0, *edges])


def _coarseness(predictor: Predictor, cuts: Floats) -> Floats:
    """Rank cuts by the coarsest step of which they are a multiple."""
    finite, ranks = np.where(np.isfinite(cuts), cuts, 0), np.full(len(cuts), -np.inf)
    for level, rounded in enumerate(floors(predictor, finite)):
        ranks[np.isneginf(ranks) & (rounded == finite)] = -level
    return ranks
