"""A model over a set of rows, with some predictors set to other values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..arrays import Columns, Floats, Ints, Mask
from ..design import Training
from ..records.box_sums import BoxSums, Cuts, locate
from ..records.fit import Fit
from .selection import Selection

#: The most numbers in an array of intermediate results.
BLOCK = 2**22

#: Up to this many points, evaluating the rows at each is faster than any preparation.
FEW_POINTS = 4

Labels = NDArray[np.intp]


def distinct_rows(cells: Ints) -> tuple[Labels, Labels]:
    """Find the distinct rows among `cells`, which are (predictors, rows).

    Return the position of one row of each kind, and for every row the number of its kind.
    """
    first, labels = np.zeros(1, np.intp), np.zeros(cells.shape[1], np.intp)
    for column in cells:
        keys = labels * (int(column.max()) + 1) + column
        if keys.max() > 8 * len(keys):
            _, first, labels = np.unique(keys, return_index=True, return_inverse=True)
        else:
            # Few possible keys are counted several times faster than they are sorted.
            labels = (np.bincount(keys) > 0).cumsum()[keys] - 1
            first = np.empty(labels.max() + 1, np.intp)
            first[labels] = np.arange(len(labels))
    return first, labels


def sums_by_column(sums: BoxSums) -> dict[int, list[int]]:
    """List the sums that contain each column."""
    containing = defaultdict(list)
    for index, columns in enumerate(sums.columns):
        for k in columns:
            containing[k].append(index)
    return containing


class Background:
    """Coded rows, and the sums of a model that add up to their scores.

    Only the sums that contain a predictor are evaluated when it changes. A *mark* flags a value
    that training never saw, for which the sums that contain its predictor count as 0.
    """

    def __init__(self, model: Fit, rows: Training, nthreads: int) -> None:
        # Only a component can count as 0 for a value that training never saw.
        terms = model.terms if rows.unknown is None else model.decomposition(nthreads)
        self.rows, self.sums = rows, terms[1]
        self.base = rows.shifted(np.broadcast_to(terms[0], (len(rows), len(terms[0]))))
        self.cells = locate(self.sums.cuts, rows.x)
        self.marks = None if rows.unknown is None else rows.unknown.T
        self.n_rows, self.nthreads = len(rows.x), nthreads
        self.containing = sums_by_column(self.sums)

    @cached_property
    def scores(self) -> Floats:
        """The internal scores, with any offset: (rows, scores)."""
        return self.base + self.total(range(len(self.sums)))

    @cached_property
    def _cornered(self) -> BoxSums:
        return self.sums.cornered()

    def total(self, which: Sequence[int]) -> Floats:
        """Add up some of the sums at the rows."""
        chosen = Selection(self.sums, which, self.nthreads)
        marks = None if self.marks is None else self.marks[chosen.columns]
        return chosen.total(self.cells[chosen.columns], marks)

    def touching(self, columns: Sequence[int]) -> list[int]:
        """List the sums that contain any of these columns."""
        return sorted({index for k in columns for index in self.containing[k]})

    def rest(self, columns: Sequence[int]) -> Floats:
        """Return the part of the scores that does not depend on these columns."""
        others = set(range(len(self.sums))).difference(self.touching(columns))
        return self.base + self.total(sorted(others))

    def part_with(self, columns: Sequence[int], cells: Ints, marks: Mask | None = None) -> Floats:
        """Add up the sums that contain these columns, with other cells in them.

        `cells` and their `marks` are (predictors, rows), or (predictors, 1) for all rows alike.
        """
        chosen = Selection(self.sums, self.touching(columns), self.nthreads)
        changed = self.cells[chosen.columns]
        all_marks = None if self.marks is None else self.marks[chosen.columns]
        for axis, k in enumerate(columns):
            if k in chosen.columns:
                changed[chosen.columns.index(k)] = cells[axis]
                if all_marks is not None:
                    all_marks[chosen.columns.index(k)] = False if marks is None else marks[axis]
        return chosen.total(changed, all_marks)

    def cells_of(self, columns: Sequence[int], points: Floats) -> Ints:
        """Locate coded points, (points, predictors), on these columns."""
        return locate(tuple(self.sums.cuts[k] for k in columns), points)

    def curves(
        self, columns: Sequence[int], points: Ints, marks: Mask | None = None
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield, block by block of rows, the scores at every point: (rows, points, scores).

        `points` and their `marks` of unknown values are (predictors, points).
        """
        rest, n_points = self.rest(columns), points.shape[1]
        if n_points <= FEW_POINTS:
            parts = [
                self.part_with(columns, points[:, [i]], None if marks is None else marks[:, [i]])
                for i in range(n_points)
            ]
            yield slice(0, self.n_rows), rest[:, None] + np.stack(parts, axis=1)
            return
        # Sums of the same predictors are tabulated together, on the distinct cells alone.
        groups = defaultdict(list)
        for index in self.touching(columns):
            term = self.sums.columns[index]
            axes = tuple(axis for axis, k in enumerate(columns) if k in term)
            groups[axes, tuple(k for k in term if k not in columns)].append(index)
        size = max(1, BLOCK // (n_points * rest.shape[1]))
        for start in range(0, self.n_rows, size):
            rows = slice(start, start + size)
            scores = np.repeat(rest[rows, None], n_points, axis=1)
            for (axes, others), which in groups.items():
                some_points, some_rows = points[list(axes)], self.cells[list(others), rows]
                first_point, point_of = distinct_rows(some_points)
                first_row, row_of = distinct_rows(some_rows)
                table = self._table(
                    which,
                    (others, some_rows[:, first_row]),
                    (tuple(columns[axis] for axis in axes), some_points[:, first_point]),
                )
                values = table.take(point_of, axis=1).take(row_of, axis=0)
                if self.marks is not None:
                    values[self.marks[list(others), rows].any(axis=0)] = 0
                if marks is not None:
                    values[:, marks[list(axes)].any(axis=0)] = 0
                scores += values
            yield rows, scores

    def average(
        self, index: int, columns: Sequence[int], points: Ints, marks: Mask | None = None
    ) -> Floats:
        """Return a sum's mean over the rows, with `columns` set to each point: (points, scores).

        The mean of a box is a box on the set predictors, weighted by the share of the rows that
        it holds on the others. So the cost is that of the boxes, the rows and the points added
        together, and not multiplied.
        """
        sums, term = self._cornered, self.sums.columns[index]
        inside = [axis for axis, k in enumerate(term) if k in columns]
        outside = [axis for axis, k in enumerate(term) if k not in columns]
        corners, weights = sums.lower[sums.boxes(index)], sums.weights[sums.boxes(index)]
        if outside:
            shares = self._share_from([term[axis] for axis in outside], corners[:, outside])
            weights = weights * shares
        places = [list(columns).index(term[axis]) for axis in inside]
        cuts = tuple(sums.cuts[term[axis]] for axis in inside)
        values = _below(cuts, corners[:, inside], weights, points[places], self.nthreads)
        if marks is not None:
            values[marks[places].any(axis=0)] = 0
        return values

    def _share_from(self, columns: list[int], corners: Ints) -> Floats:
        """Return the share of the rows that lie at or above each corner.

        With all axes reversed, those are the rows at or below it, which `_below` adds up.
        """
        cuts = tuple(self.sums.cuts[k] for k in columns)
        top = np.array([len(edges) for edges in cuts], np.int32)
        rows, mass = self.cells[columns].T, self.rows.counts[:, None]
        if self.marks is not None:
            mass = mass * ~self.marks[columns].T.any(axis=1, keepdims=True)
        return _below(cuts, top - rows, mass, (top - corners).T, self.nthreads) / self.n_rows

    def _table(
        self, which: list[int], down: tuple[Columns, Ints], across: tuple[Columns, Ints]
    ) -> Floats:
        """Add up sums at every combination of two lists of cells: (down, across, scores).

        `down` and `across` each hold some columns, and their cells as (columns, points).
        """
        chosen, width = Selection(self.sums, which, self.nthreads), across[1].shape[1]
        size, parts = max(1, 8 * BLOCK // (chosen.n_cells * width)), []
        for start in range(0, down[1].shape[1], size):
            some = down[1][:, start : start + size]
            cells = np.empty((len(chosen.columns), some.shape[1], width), np.int32)
            cells[np.searchsorted(chosen.columns, down[0])] = some[:, :, None]
            cells[np.searchsorted(chosen.columns, across[0])] = across[1][:, None]
            values = chosen.total(cells.reshape(len(cells), -1))
            parts.append(values.reshape(some.shape[1], width, -1))
        return np.concatenate(parts)


def _below(cuts: Cuts, corners: Ints, weights: Floats, points: Ints, nthreads: int) -> Floats:
    """Add up the weights of the corners at or below each point: (points, scores)."""
    if len(cuts) == 1:
        steps = [np.bincount(corners[:, 0], score, len(cuts[0]) + 1) for score in weights.T]
        return np.asarray(np.stack(steps, axis=1).cumsum(axis=0, dtype=float)[points[0]])
    sets, offsets = np.arange(len(cuts), dtype=np.int32)[None], np.array([0, len(corners)])
    boxes = BoxSums(cuts, sets, offsets, np.ascontiguousarray(corners), None, weights)
    return Selection(boxes, [0], nthreads).total(points)
