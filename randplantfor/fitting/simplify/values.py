"""The values that components take within bands."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from ...arrays import Floats, Ints
from ...records.box_sums import OPEN, BoxSums, Cuts, locate
from .banding import Banding

_SWEEPS = 3
# A cell's average counts as much as this many rows that pull it elsewhere.
_PRIOR_ROWS = 30
_MOST_CELLS = 2**18


def averaged(store: BoxSums, bandings: Mapping[int, Banding]) -> BoxSums:
    """Average sums of corners within bands. The result is a function of the bands' numbers.

    The weights are the product of each predictor's histogram, which keeps a sum monotone.
    """
    steps = {}
    for k, banding in bandings.items():
        (grid,), mass, bands = banding.histogram.cuts, banding.histogram.mass, banding.bands
        above = np.zeros((len(mass), bands.max() + 1))
        above[np.arange(len(mass)), bands] = mass + (np.bincount(bands, mass) == 0)[bands]
        above = above[::-1].cumsum(axis=0)[::-1]
        # Within a band, a step becomes the share of its mass that lies above.
        steps[k] = above[np.r_[0, grid.searchsorted(store.cuts[k], "right")]] / above[0]
    return _with_steps(
        store, steps, {k: np.arange(1.0, table.shape[1]) for k, table in steps.items()}
    )


def on_values(sums: BoxSums, bandings: Mapping[int, Banding]) -> BoxSums:
    """Turn a function of the bands' numbers into one of the coded values."""
    steps, cuts = {}, {}
    for k, banding in bandings.items():
        changes = np.flatnonzero(np.diff(banding.bands))
        cuts[k] = banding.histogram.cuts[0][changes]
        steps[k] = 1.0 * np.less_equal.outer(
            np.r_[0, sums.cuts[k]], banding.bands[np.r_[0, changes + 1]]
        )
    return _with_steps(sums, steps, cuts).compacted()


def _with_steps(sums: BoxSums, steps: Mapping[int, Floats], cuts: Mapping[int, Floats]) -> BoxSums:
    """Replace the step that starts at each cell of a predictor by a function of new cells.

    `steps` are (old cells, new cells) for each predictor that the sums use.
    """
    from scipy.sparse import csr_array, vstack

    new_cuts: Cuts = tuple(cuts.get(k, np.empty(0)) for k in range(len(sums.cuts)))
    width = max(map(len, new_cuts)) + 1
    # The padding of the sets, -1, finds the last table.
    tables = [steps.get(k, np.ones((1, 1))) for k in range(len(new_cuts) + 1)]
    firsts = np.cumsum([0, *map(len, tables)])[:-1]
    blocks = [csr_array(np.diff(table, axis=1, prepend=0)) for table in tables]
    for block in blocks:
        block.resize(block.shape[0], width)
    jumps = vstack(blocks, "csr")
    # Until all axes are done, a predictor needs room for its old cells and for its new ones.
    sums = replace(
        sums, cuts=tuple(max(pair, key=len) for pair in zip(sums.cuts, new_cuts, strict=True))
    )
    for axis in range(sums.sets.shape[1]):
        found = jumps[
            firsts[sums.sets[:, axis].repeat(np.diff(sums.offsets))] + sums.lower[:, axis]
        ]
        counts = np.diff(found.indptr)
        lower, weights = sums.lower.repeat(counts, axis=0), sums.weights.repeat(counts, axis=0)
        lower[:, axis] = found.indices
        offsets = found.indptr[sums.offsets].astype(np.int64)
        sums = _merged(
            replace(sums, offsets=offsets, lower=lower, weights=weights * found.data[:, None])
        )
    return replace(sums, cuts=new_cuts)


def refined(
    sums: BoxSums, x: Floats, weights: Floats, shortfall: Floats, fixed: Collection[int]
) -> BoxSums:
    """Move the cells' values towards making up a `shortfall` in the scores of the rows `x`.

    Where predictors are related, rows fill a corner of a cell rather than all of it, and one
    component can make up for another. Those with a `fixed` predictor stay as they are.
    """
    cells, weights = locate(sums.cuts, x), weights / weights.mean()
    residuals = (shortfall - weights @ shortfall / len(x)).T.copy()
    tables = {}
    for index, columns in enumerate(sums.columns):
        starts = [np.unique(np.r_[0, edges]) for edges in sums.lower[sums.boxes(index)].T]
        shape = [*map(len, starts[: len(columns)])]
        if set(fixed).isdisjoint(columns) and math.prod(shape) <= _MOST_CELLS:
            tables[index] = starts, np.zeros((len(residuals), *shape))
    # In turn, each table takes the mean of the residuals in its cells, shrunk towards 0.
    for index, (starts, table) in [*tables.items()] * _SWEEPS:
        places = np.zeros(len(x), np.intp)
        for k, along in zip(sums.columns[index], starts, strict=False):
            bands = along.searchsorted(np.arange(len(sums.cuts[k]) + 1), "right") - 1
            places = places * len(along) + bands[cells[k]]
        mass = np.bincount(places, weights, table[0].size) + _PRIOR_ROWS
        for values, rest in zip(table.reshape(len(table), -1), residuals, strict=True):
            move = (np.bincount(places, weights * rest, len(mass)) - _PRIOR_ROWS * values) / mass
            values += move
            rest -= move[places]
    return _with_tables(sums, tables)


def _with_tables(sums: BoxSums, tables: Mapping[int, tuple[list[Ints], Floats]]) -> BoxSums:
    """Add tables to some of the sums, each given as its cells' starts and (scores, *cells)."""
    lower, jumps = (np.split(part, sums.offsets[1:-1]) for part in (sums.lower, sums.weights))
    for index, (starts, table) in tables.items():
        # The weight of a corner is the table's difference along all axes.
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
    """Add up the corners that coincide, as `cornered` does for boxes that have upper edges."""
    return replace(corners, upper=np.full_like(corners.lower, OPEN)).cornered()
