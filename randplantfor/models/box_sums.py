"""Sums of weighted boxes: the one form of trees, components and coarse forms."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from ..arrays import Columns, Floats, Ints, Mask, Offsets

#: For each of the fit's columns, its ascending cuts. A value's cell is the number of cuts at or
#: below it. A missing value is in cell 0, which a first cut at -inf keeps for it alone.
Cuts: TypeAlias = tuple[Floats, ...]

OPEN = _core.OPEN


class Cached:
    """A dataclass whose cached properties are left out of its pickles and copies."""

    def __getstate__(self: Any) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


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
    return np.array([len(own) + 1 for own in cuts], np.int32)


@dataclass(frozen=True, eq=False, repr=False)
class BoxSums(Cached):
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

    def each(self, x: Floats, which: Sequence[int] | None = None, nthreads: int = 1) -> Floats:
        """Evaluate all or the chosen sums at the coded rows `x`: (sums, rows, scores)."""
        return self.evaluator.each(locate(self.cuts, x, nthreads), self._chosen(which), nthreads)

    def total(
        self,
        x: Floats,
        which: Sequence[int] | None = None,
        nthreads: int = 1,
        unknown: Mask | None = None,
    ) -> Floats:
        """Add up all or the chosen sums at the coded rows `x`: (rows, scores).

        A sum counts as 0 in a row that `unknown`, shaped like `x`, marks on one of its predictors.
        """
        marks = None if unknown is None else unknown.T
        cells = locate(self.cuts, x, nthreads)
        return self.evaluator.total(cells, self._chosen(which), marks, nthreads)

    def boxes(self, index: int) -> slice:
        """Return the rows of one sum's boxes."""
        return slice(self.offsets[index], self.offsets[index + 1])

    def own_cuts(self, index: int) -> list[Floats]:
        """Return, for each predictor of one sum, the cuts at which it can change."""
        edges = np.concatenate([edge[self.boxes(index)] for edge in self._edges])
        return [
            self.cuts[k][np.unique(own[(own > 0) & (own < OPEN)]) - 1]
            for k, own in zip(self.columns[index], edges.T, strict=False)
        ]

    def compacted(self) -> "BoxSums":
        """Return the same sums without the cuts that no box uses."""
        axes = [
            (k, (slice(*span), axis))
            for columns, span in zip(self.columns, pairwise(self.offsets.tolist()), strict=True)
            for axis, k in enumerate(columns)
        ]
        # One further place takes the open upper edges.
        used = [np.zeros(len(own) + 2, bool) for own in self.cuts]
        for edge in self._edges:
            for k, place in axes:
                used[k].put(edge[place], True, mode="clip")
        new_cells = [np.r_[0, np.cumsum(own[1:-1]), OPEN].astype(np.int32) for own in used]
        edges = [edge.copy() for edge in self._edges]
        for edge in edges:
            for k, place in axes:
                edge[place] = new_cells[k].take(edge[place], mode="clip")
        cuts = tuple(own[kept[1:-1]] for own, kept in zip(self.cuts, used, strict=True))
        upper = None if self.upper is None else edges[1]
        return replace(self, cuts=cuts, lower=edges[0], upper=upper)

    @property
    def _edges(self) -> list[Ints]:
        return [self.lower] if self.upper is None else [self.lower, self.upper]

    def _chosen(self, which: Sequence[int] | None) -> Ints:
        return np.arange(len(self), dtype=np.int32) if which is None else np.array(which, np.int32)
