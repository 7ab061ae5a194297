"""Some of a model's sums, evaluated from the cells of their own predictors alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, Mask
from ..records.box_sums import BoxSums

# Filling in this many unused columns costs about as much as indexing the sums anew.
_MOST_UNUSED = 32


class Selection:
    """The total of some of a model's sums.

    If the model has many other predictors, these sums are copied without them.

    Attributes
    ----------
    columns : list of int
        Their predictors, ascending.
    n_cells : int
        How many cells a row takes while it is evaluated.
    """

    def __init__(self, sums: BoxSums, which: Sequence[int], nthreads: int) -> None:
        self.columns = sorted({k for index in which for k in sums.columns[index]})
        self._sums, self._which, self._nthreads = sums, np.array(which, np.int32), nthreads
        if self.columns and len(sums.cuts) > 2 * len(self.columns) + _MOST_UNUSED:
            self._sums = _narrowed(sums, self._which, self.columns)
            self._which = np.arange(len(which), dtype=np.int32)
        self.n_cells = len(self._sums.cuts)

    def total(self, cells: Ints, marks: Mask | None = None) -> Floats:
        """Do what `BoxSums.total` does, for cells and marks that are (`columns`, rows)."""
        if not len(self._which):
            return np.zeros((cells.shape[1], self._sums.weights.shape[1]))
        marks = None if marks is None else self._filled(marks)
        return self._sums.evaluator.total(self._filled(cells), self._which, marks, self._nthreads)

    def _filled(self, used: Any) -> Any:
        if len(used) == self.n_cells:
            return np.ascontiguousarray(used)
        full = np.zeros((self.n_cells, used.shape[1]), used.dtype)
        full[self.columns] = used
        return full


def _narrowed(sums: BoxSums, which: Ints, columns: list[int]) -> BoxSums:
    """Copy some sums, with only these columns."""
    sizes = sums.offsets[which + 1] - sums.offsets[which]
    offsets, sets = np.r_[0, sizes.cumsum()], sums.sets[which]
    boxes = np.arange(offsets[-1]) + np.repeat(sums.offsets[which] - offsets[:-1], sizes)
    return BoxSums(
        tuple(sums.cuts[k] for k in columns),
        np.where(sets < 0, -1, np.searchsorted(columns, sets)).astype(np.int32),
        offsets,
        sums.lower[boxes],
        None if sums.upper is None else sums.upper[boxes],
        sums.weights[boxes],
    )
