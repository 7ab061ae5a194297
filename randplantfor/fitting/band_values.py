"""The values that components take within bands."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints
from ..records.box_sums import OPEN, BoxSums, Cuts, locate
from ..records.footprints import Footprint

_SWEEPS = 3
# A cell's average counts as much as this many rows that pull it elsewhere.
_PRIOR_ROWS = 30
_MOST_CELLS = 2**18


def averaged(store: BoxSums, histograms: tuple[Footprint, ...], cuts: Cuts) -> BoxSums:
    """Average sums of corners within the bands that `cuts` make.

    The weights are the product of each predictor's histogram, which keeps a sum monotone. Along
    one axis a corner is a step. In its own band it becomes the share of the mass that lies above
    it, and the rest of it follows at the next band.
    """
    bands, shares = [np.zeros(1, np.int32)] * (len(cuts) + 1), [np.ones(1)] * (len(cuts) + 1)
    for histogram in histograms:
        (k,) = histogram.columns
        bands[k], shares[k] = _shares(histogram, store.cuts[k], cuts[k])
    # The padding of the sets, -1, finds the last entry.
    firsts = np.cumsum([0, *map(len, bands)])[:-1]
    band_of, share_of = np.concatenate(bands), np.concatenate(shares)
    # Until all axes are done, a predictor needs room for its old cells and for its bands.
    room = tuple(
        np.arange(float(max(map(len, pair)))) for pair in zip(store.cuts, cuts, strict=True)
    )
    sums = replace(store, cuts=room)
    for axis in range(store.sets.shape[1]):
        entries = firsts[sums.sets[:, axis].repeat(np.diff(sums.offsets))] + sums.lower[:, axis]
        share = share_of[entries]
        last = np.r_[[*map(len, cuts)], 0][sums.sets[:, axis].repeat(np.diff(sums.offsets))]
        parts = np.stack([share, np.where(band_of[entries] < last, 1 - share, 0)], axis=1)
        corners, is_next = np.nonzero(parts)
        lower = sums.lower[corners]
        lower[:, axis] = band_of[entries[corners]] + is_next
        offsets = corners.searchsorted(sums.offsets).astype(np.int64)
        weights = sums.weights[corners] * parts[corners, is_next, None]
        sums = _merged(replace(sums, offsets=offsets, lower=lower, weights=weights))
    return replace(sums, cuts=cuts).compacted()


def _shares(histogram: Footprint, old: Floats, new: Floats) -> tuple[Ints, Floats]:
    """Return the band in which each old cell starts, and its share of that band from there on."""
    (grid,) = histogram.cuts
    starts = np.r_[0, grid.searchsorted(old, "right")]
    edges = np.r_[0, grid.searchsorted(new, "right"), len(grid) + 1]
    is_empty = np.add.reduceat(histogram.mass, edges[:-1]) == 0
    below = np.r_[0, (histogram.mass + is_empty.repeat(np.diff(edges))).cumsum()]
    bands = edges.searchsorted(starts, "right") - 1
    top = below[edges[bands + 1]]
    return bands.astype(np.int32), (top - below[starts]) / (top - below[edges[bands]])


def refined(
    sums: BoxSums, x: Floats, weights: Floats, shortfall: Floats, fixed: Collection[int]
) -> BoxSums:
    """Move the cells' values towards making up a `shortfall` in the scores of the rows `x`.

    Where predictors are related, rows fill a corner of a cell rather than all of it, and one
    component can make up for another. Those with a `fixed` predictor stay as they are.
    """
    cells, weights = locate(sums.cuts, x), weights / weights.mean()
    residuals = (shortfall - weights @ shortfall / len(x)).T.copy()
    steps = {}
    for index, columns in enumerate(sums.columns):
        starts = [np.unique(np.r_[0, edges]) for edges in sums.lower[sums.boxes(index)].T]
        shape = [*map(len, starts[: len(columns)])]
        if set(fixed).isdisjoint(columns) and math.prod(shape) <= _MOST_CELLS:
            steps[index] = starts, np.zeros((len(residuals), *shape))
    for index, (starts, table) in [*steps.items()] * _SWEEPS:
        places = np.zeros(len(x), np.intp)
        for k, along in zip(sums.columns[index], starts, strict=False):
            bands = along.searchsorted(np.arange(len(sums.cuts[k]) + 1), "right") - 1
            places = places * len(along) + bands[cells[k]]
        mass = np.bincount(places, weights, table[0].size) + _PRIOR_ROWS
        for values, rest in zip(table.reshape(len(table), -1), residuals, strict=True):
            move = (np.bincount(places, weights * rest, len(mass)) - _PRIOR_ROWS * values) / mass
            values += move
            rest -= move[places]

    lower, jumps = (
        np.split(sums.lower, sums.offsets[1:-1]),
        np.split(sums.weights, sums.offsets[1:-1]),
    )
    for index, (starts, table) in steps.items():
        for axis in range(1, table.ndim):
            table = np.diff(table, axis=axis, prepend=0)
        corners = np.nonzero(table.any(axis=0))
        added = np.zeros((len(corners[0]), sums.lower.shape[1]), np.int32)
        added[:, : len(corners)] = np.transpose(
            [s[c] for s, c in zip(starts, corners, strict=False)]
        )
        lower[index] = np.concatenate([lower[index], added])
        jumps[index] = np.concatenate([jumps[index], np.moveaxis(table, 0, -1)[corners]])
    offsets = np.cumsum([0, *map(len, lower)], dtype=np.int64)[: len(sums) + 1]
    return _merged(
        replace(sums, offsets=offsets, lower=np.concatenate(lower), weights=np.concatenate(jumps))
    )


def _merged(corners: BoxSums) -> BoxSums:
    return replace(corners, upper=np.full_like(corners.lower, OPEN)).cornered()
