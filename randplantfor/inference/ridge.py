"""Ridge regression on the columns of a sparse matrix, under any objective."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..design import Observations
from ..objectives import Objective
from ..objectives.newton import descend
from ..running import serial_blas

# The rows in a dense and in a sparse block.
_BLOCK_ROWS, _SPARSE_BLOCK_ROWS = 2048, 16_384
# Newton's method stops once a step gains less than this share of one row's loss.
_TOLERANCE = 0.05
# Below this share of nonzero entries, a sparse product is faster than a dense one.
_SPARSE_BELOW = 0.1


class Solution(NamedTuple):
    """The coefficients (columns, width), the scores, and the Cholesky factor of the Hessian."""

    coefficients: Floats
    scores: Floats
    factor: Any

    def solve(self, right: Floats) -> Floats:
        """Multiply by the inverse of the Hessian. `right` is (columns, width, ..), or flattened."""
        from scipy.linalg import cho_solve

        flat = right.reshape(self.coefficients.size, -1)
        return np.asarray(cho_solve(self.factor, flat, check_finite=False)).reshape(right.shape)


@dataclass(frozen=True, eq=False)
class Ridge:
    """The model ``base + matrix @ coefficients`` for the scores of some rows.

    `base` includes any offset. A column's `penalty` is the dispersion over its prior variance.
    """

    objective: Objective
    observed: Observations
    base: Floats
    matrix: Any
    penalty: Floats

    def loss(self, scores: Floats) -> float:
        """Return the weighted sum of the rows' losses."""
        return float(self.observed.weighted(self.objective.row_loss(self.observed.y, scores)).sum())

    def gram(self, scores: Floats) -> Floats:
        """Return the curvature of the log-likelihood in the coefficients."""
        objective, observed = self.objective, self.observed
        if objective.width == 1:
            curvatures = observed.weighted(objective.derivatives(observed.y, scores)[1])
            return cross_products(self.matrix.multiply(np.sqrt(curvatures)).tocsr())
        size = self.matrix.shape[1] * objective.width
        gram = np.zeros((self.matrix.shape[1], objective.width, size))
        for rows, block in dense_blocks(self.matrix):
            curvatures = objective.curvatures(observed.y[rows], scores[rows])
            if observed.weights is not None:
                curvatures *= observed.weights[rows, None, None]
            for k, with_others in enumerate(curvatures.swapaxes(0, 1)):
                gram[:, k] += block.T @ (block[:, :, None] * with_others[:, None]).reshape(-1, size)
        return gram.reshape(size, size)

    def fit(self, start: Floats | None = None, gram: Floats | None = None) -> Solution:
        """Minimise the penalised loss. A `gram` that is given serves for the first Newton step."""
        from scipy.linalg import cho_factor

        objective, observed, matrix = self.objective, self.observed, self.matrix
        # Log-odds against the first class are correlated, if the prior treats all classes alike.
        coupling = np.eye(objective.width)
        if objective.n_centred > objective.width:
            coupling -= 1 / objective.n_centred
        factor = None

        def loss(at: Floats) -> float:
            penalties = float(self.penalty @ (at @ coupling * at).sum(axis=1))
            return self.loss(self.base + matrix @ at) / objective.loss_scale + penalties / 2

        def direction(at: Floats) -> Floats:
            nonlocal factor
            scores = self.base + matrix @ at
            hessian = gram if factor is None and gram is not None else self.gram(scores)
            hessian = hessian + np.kron(np.diag(self.penalty), coupling)
            factor = cho_factor(hessian, check_finite=False)
            gradient = observed.weighted(objective.derivatives(observed.y, scores)[0])
            slope = self.penalty[:, None] * at @ coupling - matrix.T @ gradient
            return Solution(at, scores, factor).solve(slope)

        start = np.zeros((matrix.shape[1], objective.width)) if start is None else start
        # One step solves a quadratic loss.
        tolerance = 1 if objective.is_quadratic else _TOLERANCE / len(observed)
        coefficients = descend(start, loss, direction, tolerance=tolerance)[0]
        return Solution(coefficients, self.base + matrix @ coefficients, factor)


@contextmanager
def serial_algebra() -> Iterator[None]:
    """Hold NumPy's and SciPy's BLAS to one thread, so that threads change no result."""
    # Only a BLAS that is loaded can be held.
    import scipy.linalg  # noqa: F401

    with serial_blas:
        yield


def cross_products(matrix: Any) -> Floats:
    """Return ``matrix.T @ matrix`` for a sparse matrix of rows, as a dense array."""
    n_rows, n_columns = matrix.shape
    total = np.zeros((n_columns, n_columns))
    if matrix.nnz < _SPARSE_BELOW * n_rows * n_columns:
        for first in range(0, n_rows, _SPARSE_BLOCK_ROWS):
            block = matrix[first : first + _SPARSE_BLOCK_ROWS]
            total += (block.T @ block).toarray()
    else:
        for _, block in dense_blocks(matrix):
            total += block.T @ block
    return total


def dense_blocks(matrix: Any) -> Iterator[tuple[slice, Floats]]:
    """Yield the rows of a sparse matrix as dense blocks, which BLAS can multiply."""
    for first in range(0, matrix.shape[0], _BLOCK_ROWS):
        rows = slice(first, first + _BLOCK_ROWS)
        yield rows, matrix[rows].toarray()
