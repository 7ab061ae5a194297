"""Sums of weighted boxes: the one form of trees, components and coarse forms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from .. import _core
from ..arrays import Columns, Floats, Frozen, Ints, Mask, Offsets

#: For each of the fit's columns, its ascending cuts. A value's cell is the number of cuts at or
#: below it. A missing value is in cell 0, which a first cut at -inf keeps for it alone.
Cuts: TypeAlias = tuple[Floats, ...]

OPEN = _core.OPEN

_BOXES_AT_ONCE = 1 << 15


def ranked(x: Floats) -> tuple[Cuts, Ints]:
    """Cut each column of `x` between all its distinct values. The cells are (columns, rows)."""
    cuts, cells = [], np.empty(x.shape[::-1], np.int32)
    for column, target in zip(x.T, cells, strict=True):
        values, target[:] = np.unique(column, return_inverse=True)
        if np.isnan(values[-1]):
            target[:] = (target + 1) % len(values)
            values = np.concatenate([[np.nan, -np.inf], values[1:]])[: len(values)]
        # Adding 0 turns -0 into 0, so that the order of the rows cannot show.
        cuts.append(values[1:] + 0.0)
    return tuple(cuts), cells


def locate(cuts: Cuts, x: Floats, nthreads: int = 1) -> Ints:
    """Return the cells of the coded rows `x`, as (columns, rows)."""
    return _core.locate(cuts, x.T, nthreads)


def cell_counts(cuts: Cuts) -> Ints:
    """Return the number of cells of each column."""
    return np.array([len(along) + 1 for along in cuts], np.int32)


@dataclass(frozen=True, eq=False, repr=False)
class BoxSums(Frozen):
    """Several functions of a few predictors, each a sum of weighted boxes.

    A box holds the cells ``lower <= cell < upper`` on each predictor of its sum.

    Attributes
    ----------
    cuts : Cuts
    sets : ndarray of int32, shape (sums, width)
        Each sum's predictors, ascending and padded with -1.
    offsets : ndarray of int64, shape (sums + 1,)
        Where each sum's boxes start.
    lower : ndarray of int32, shape (boxes, width)
        0 is open.
    upper : ndarray of int32, shape (boxes, width), or None
        `OPEN` is open. None if all are, as in components.
    weights : ndarray of shape (boxes, scores)
    """

    cuts: Cuts
    sets: Ints
    offsets: Offsets
    lower: Ints
    upper: Ints | None
    weights: Floats

    def __len__(self) -> int:
        return len(self.sets)

    @cached_property
    def columns(self) -> tuple[Columns, ...]:
        """Each sum's predictors."""
        return tuple(tuple(k for k in row if k >= 0) for row in self.sets.tolist())

    @cached_property
    def evaluator(self) -> _core.Evaluator:
        """The search indices. Making them checks the arrays, and raises `ValueError`."""
        return _core.Evaluator(self, cell_counts(self.cuts))

    def each(
        self, x: Floats, which: Sequence[int] | None = None, nthreads: int = 1, n_centred: int = 0
    ) -> Floats:
        """Evaluate all or the chosen sums at the coded rows `x`: (sums, rows, scores).

        With the `n_centred` of an `Objective`, these are the reported scores.
        """
        cells = locate(self.cuts, x, nthreads)
        return self.evaluator.each(cells, self._chosen(which), n_centred, nthreads).swapaxes(1, 2)

    def total(
        self,
        x: Floats,
        which: Sequence[int] | None = None,
        nthreads: int = 1,
        unknown: Mask | None = None,
        thresholds: Cuts | None = None,
    ) -> Floats:
        """Add up all or the chosen sums at the coded rows `x`: (rows, scores).

        A sum counts as 0 in a row that `unknown`, shaped like `x`, marks on one of its predictors.
        `thresholds` stand in for the cuts.
        """
        marks = None if unknown is None else unknown.T
        cells = locate(thresholds or self.cuts, x, nthreads)
        return self.evaluator.total(cells, self._chosen(which), marks, nthreads)

    def boxes(self, index: int) -> slice:
        """Return the rows of one sum's boxes."""
        return slice(self.offsets[index], self.offsets[index + 1])

    def own_cuts(self, index: int) -> list[Floats]:
        """Return, for each predictor of one sum, the cuts at which it can change."""
        edges = np.concatenate([edge[self.boxes(index)] for edge in self._edges])
        return [
            self.cuts[k][np.unique(cells[(cells > 0) & (cells < OPEN)]) - 1]
            for k, cells in zip(self.columns[index], edges.T, strict=False)
        ]

    def cornered(self) -> "BoxSums":
        """Return the same sums as boxes without upper edges: on each axis, a box is two of them."""
        if self.upper is None:
            return self
        return BoxSums(self.cuts, *_core.corners(self, cell_counts(self.cuts)))

    def compacted(self) -> "BoxSums":
        """Return the same sums without the cuts that no box uses."""
        # All predictors' cells in one array, each with a further place for the open upper edges.
        # The padding of `sets` gets the last two.
        n_cells = np.append(cell_counts(self.cuts), 1)
        starts = np.cumsum(n_cells + 1) - n_cells - 1
        edges = [np.empty_like(edge) for edge in self._edges]

        def places() -> Iterator[tuple[Ints, Offsets]]:
            for first in range(0, len(self.lower), _BOXES_AT_ONCE):
                ends = self.offsets.clip(first, first + _BOXES_AT_ONCE)
                owners, boxes = self.sets.repeat(np.diff(ends), axis=0), slice(ends[0], ends[-1])
                for old, new in zip(self._edges, edges, strict=True):
                    yield new[boxes], starts[owners] + np.minimum(old[boxes], n_cells[owners])

        is_used = np.zeros(starts[-1] + 2, bool)
        for _, old in places():
            is_used[old] = True
        used = np.split(is_used, starts[1:])
        new_cells = np.concatenate([np.r_[0, np.cumsum(kept[1:-1]), OPEN] for kept in used])
        for new, old in places():
            new[:] = new_cells[old]
        cuts = tuple(along[kept[1:-1]] for along, kept in zip(self.cuts, used, strict=False))
        upper = None if self.upper is None else edges[1]
        return replace(self, cuts=cuts, lower=edges[0], upper=upper)

    @property
    def _edges(self) -> list[Ints]:
        return [self.lower] if self.upper is None else [self.lower, self.upper]

    def _chosen(self, which: Sequence[int] | None) -> Ints:
        return np.arange(len(self), dtype=np.int32) if which is None else np.array(which, np.int32)
