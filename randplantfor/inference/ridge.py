"""Ridge regression on the columns of a sparse matrix, under any objective."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..design import Observations
from ..objectives import Objective
from ..objectives.newton import descend

_BLOCK_ROWS = 2048
# Newton's method stops once a step gains less than this share of one row's loss.
_TOLERANCE = 0.05
#: The prior variance of a term of the scores is at most this, by link. So classes that can be
#: separated have a fit, as has a level without any event.
MOST_VARIANCE = {"identity": np.inf, "logit": 25.0, "log": 25.0}


class Solution(NamedTuple):
    """The coefficients (columns, width), the scores, and the Cholesky factor of the Hessian."""

    coefficients: Floats
    scores: Floats
    factor: Any

    def solve(self, right: Floats) -> Floats:
        """Multiply by the inverse of the Hessian, in which the scores run fastest."""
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
        size = self.matrix.shape[1] * self.objective.width
        gram = np.zeros((self.matrix.shape[1], self.objective.width, size))
        for rows, block in dense_blocks(self.matrix):
            curvatures = self.objective.curvatures(self.observed.y[rows], scores[rows])
            if self.observed.weights is not None:
                curvatures *= self.observed.weights[rows, None, None]
            if self.objective.width == 1:
                # The product of a matrix with itself takes half the time.
                block *= np.sqrt(curvatures[:, 0])
                gram[:, 0] += block.T @ block
                continue
            for k, with_others in enumerate(curvatures.swapaxes(0, 1)):
                gram[:, k] += block.T @ (block[:, :, None] * with_others[:, None]).reshape(-1, size)
        return gram.reshape(size, size)

    def fit(self, start: Floats | None = None, gram: Floats | None = None) -> Solution:
        """Minimise the penalised loss. A `gram` that is known saves the first one's time."""
        from scipy.linalg import cho_factor

        objective, observed, matrix = self.objective, self.observed, self.matrix
        # Scores against the first class get the prior of scores that treat all classes alike.
        coupling = np.eye(objective.width) - (objective.n_centred > objective.width) / (
            objective.width + 1
        )
        grams, steps = [] if gram is None else [gram], []

        def loss(at: Floats) -> float:
            penalties = float(self.penalty @ (at @ coupling * at).sum(axis=1))
            return self.loss(self.base + matrix @ at) / objective.loss_scale + penalties / 2

        def direction(at: Floats) -> Floats:
            scores = self.base + matrix @ at
            hessian = grams.pop() if grams else self.gram(scores)
            hessian = hessian + np.kron(np.diag(self.penalty), coupling)
            steps.append(Solution(at, scores, cho_factor(hessian, check_finite=False)))
            del steps[:-1]
            gradient = observed.weighted(objective.derivatives(observed.y, scores)[0])
            return steps[0].solve(self.penalty[:, None] * at @ coupling - matrix.T @ gradient)

        start = np.zeros((matrix.shape[1], objective.width)) if start is None else start
        # One step solves a quadratic loss.
        tolerance = 1 if objective.link == "identity" else _TOLERANCE / len(observed)
        coefficients = descend(start, loss, direction, tolerance=tolerance)[0]
        return Solution(coefficients, self.base + matrix @ coefficients, steps[0].factor)


def dense_blocks(matrix: Any) -> Iterator[tuple[slice, Floats]]:
    """Yield some rows at a time, whose dense products are much faster than sparse ones."""
    for first in range(0, matrix.shape[0], _BLOCK_ROWS):
        rows = slice(first, first + _BLOCK_ROWS)
        yield rows, matrix[rows].toarray()
