"""Linear splines of coded predictors, and their products."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats


class Splines(NamedTuple):
    """Functions of the rows, of which only a few are not zero in any row.

    `numbers` and `values`, both (rows, few), say which these are and what they give. `size` is the
    number of all functions.
    """

    numbers: NDArray[np.intp]
    values: Floats
    size: int

    def times(self, other: "Splines") -> "Splines":
        """Return all products, in which the `other` functions run fastest."""
        n = len(self.numbers)
        numbers = self.numbers[:, :, None] * other.size + other.numbers[:, None, :]
        values = self.values[:, :, None] * other.values[:, None, :]
        return Splines(numbers.reshape(n, -1), values.reshape(n, -1), self.size * other.size)

    def compacted(self) -> "Splines":
        """Leave out the functions that no row has."""
        present, numbers = np.unique(self.numbers, return_inverse=True)
        return Splines(numbers.reshape(self.numbers.shape), self.values, len(present))

    def matrix(self) -> Any:
        """Return a sparse matrix of the shape (rows, functions)."""
        from scipy import sparse

        n, few = self.numbers.shape
        entries = self.values.ravel(), self.numbers.ravel(), np.arange(n + 1) * few
        return sparse.csr_array(entries, shape=(n, self.size))


def hats(column: Floats, knots: Floats) -> Splines:
    """Return a hat function for each of the ascending knots, and so an indicator for a level.

    A knot that is missing or infinite serves only that value.
    """
    is_finite, places = np.isfinite(knots), knots.searchsorted(column).astype(float)
    between = ~np.isin(column, knots) & ~np.isnan(column)
    if between.any() and is_finite.any():
        places[between] = np.interp(column[between], knots[is_finite], np.flatnonzero(is_finite))
    below = np.minimum(places.astype(np.intp), len(knots) - 1)
    if not between.any():
        return Splines(below[:, None], np.ones((len(column), 1)), len(knots))
    numbers = np.column_stack([below, np.minimum(below + 1, len(knots) - 1)])
    return Splines(numbers, np.column_stack([1 - places + below, places - below]), len(knots))
