"""The score test of one direction against a ridge-penalised linear or logistic null model."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Columns, Floats, Mask
from .basis import Basis

_BLOCK_ROWS = 4096
_MOST_STEPS = 50
_RELAXATIONS = 3
# Newton's method stops once a step would gain less log-likelihood than about this. The score is
# orthogonal to the coefficients, so their remaining error enters it only as a square.
_TOLERANCE = 0.02


class Evidence(NamedTuple):
    """What the held-out rows say about a direction.

    Attributes
    ----------
    score : float
        Positive if the outcome follows the direction.
    terms : ndarray of shape (n,)
        Each row's noise in the score. Their squares estimate its variance under any noise.
    variance : float
        The score's variance if the noise is as the model says.
    freedom : float
        The residual degrees of freedom.
    saved : float
        The squared error or log-loss that the direction saves, summed over the rows.
    """

    score: float
    terms: Floats
    variance: float
    freedom: float
    saved: float


class _Fit(NamedTuple):
    coefficients: Floats
    link: Floats
    residuals: Floats
    weights: Floats
    factor: Any


class NullModels:
    """The models of one held-out outcome that each lack one candidate.

    Parameters
    ----------
    basis : Basis
    y : ndarray of shape (n,)
        Zeros and ones, or numbers in units of the noise that the penalties assume.
    logistic : bool
    """

    def __init__(self, basis: Basis, y: Floats, logistic: bool) -> None:
        from scipy.linalg import cho_solve

        self._basis, self._y, self._logistic = basis, y, logistic
        self._penalty = basis.penalty
        self._fixed_gram = None if logistic else self._gram(np.ones(len(y)))
        everything = np.ones(len(basis.penalty), bool)
        self._full = self._fit(everything, np.zeros(len(everything)))
        for _ in range(_RELAXATIONS):
            self._penalty = basis.relaxed(self._penalty, self._full.coefficients)
            self._full = self._fit(everything, self._full.coefficients)
        self._inverse: Floats = cho_solve(self._full.factor, np.eye(len(everything)))
        absorbed = self._inverse + (self._inverse * self._penalty) @ self._inverse
        lost = [((rows @ absorbed) * rows).sum(axis=1) for rows in self._blocks(self._full.weights)]
        self._kept_by_full: Floats = 1 - np.concatenate(lost)

    def test(self, candidate: Columns, direction: Floats, least_noise: float) -> Evidence:
        """Correlate what the null model leaves of the direction with what it leaves of `y`."""
        used = self._basis.without(candidate)
        fit = self._fit(used, self._full.coefficients * used)
        new = self._residualised(direction, fit, used)
        # The score is new' (I - H) y, so these are the weights of the rows' noise in it.
        loads = self._residualised(new, fit, used)
        kept = self.kept_noise(used)
        freedom = float(kept.sum())
        squares = float(fit.residuals @ fit.residuals)
        noise = 1.0 if self._logistic else max(squares / freedom, least_noise)
        score = float(new @ fit.residuals)
        return Evidence(
            score,
            loads * fit.residuals / np.sqrt(kept),
            noise * float(fit.weights @ loads**2),
            freedom,
            self._saved(fit, new, score),
        )

    def kept_noise(self, used: Mask) -> Floats:
        """Return the share of its noise that each row's residual keeps, with the used columns.

        That is the diagonal of (I - H)^2, for the hat matrix H. Leaving out columns takes a matrix
        U U' of low rank off the full model's H, which is cheaper than starting anew.
        """
        from scipy.linalg import cholesky, solve_triangular

        root = cholesky(self._inverse[~used][:, ~used], lower=True)
        # The weighted basis times `left` is U, and times `right` it is 2 (I - H) U + U U' U.
        left = solve_triangular(root, self._inverse[~used], lower=True).T
        penalised = self._penalty[:, None] * left
        right = 2 * self._inverse @ penalised + left - left @ (left.T @ penalised)
        blocks = self._blocks(self._full.weights)
        regained = np.concatenate([((rows @ left) * (rows @ right)).sum(axis=1) for rows in blocks])
        kept: Floats = np.maximum(self._kept_by_full + regained, 1e-6)
        return kept

    def _saved(self, fit: _Fit, new: Floats, score: float) -> float:
        """Return the loss saved by the best step along `new`, which is 0 if it points backwards."""
        from scipy.optimize import minimize_scalar

        if score <= 0:
            return 0.0
        if not self._logistic:
            return score**2 / float(new @ new)
        unit = new / np.sqrt(np.mean(new**2))
        best = minimize_scalar(lambda step: self._loss(fit.link + step * unit), bounds=(0, 20))
        return max(0.0, self._loss(fit.link) - float(best.fun))

    def _residualised(self, values: Floats, fit: _Fit, used: Mask) -> Floats:
        matrix = self._basis.matrix
        left: Floats = values - matrix @ _solve(fit.factor, matrix.T @ (fit.weights * values), used)
        return left

    def _fit(self, used: Mask, coefficients: Floats) -> _Fit:
        """Minimise the penalised loss over the used columns, by Newton's method."""
        from scipy.linalg import cho_factor
        from scipy.special import expit

        matrix, penalty = self._basis.matrix, self._penalty

        def objective(at: Floats) -> float:
            return self._loss(matrix @ at) + float(penalty @ at**2) / 2

        for _ in range(_MOST_STEPS):
            link = matrix @ coefficients
            mean = expit(link) if self._logistic else link
            weights = mean * (1 - mean) if self._logistic else np.ones(len(link))
            gram = self._gram(weights) if self._fixed_gram is None else self._fixed_gram
            factor = cho_factor(gram[used][:, used] + np.diag(penalty[used]), check_finite=False)
            slope = matrix.T @ (self._y - mean) - penalty * coefficients
            step = _solve(factor, slope, used)
            if not self._logistic or slope @ step < 2 * _TOLERANCE:
                break
            before = objective(coefficients)
            while objective(coefficients + step) > before:
                step /= 2
            coefficients = coefficients + step
        change = matrix @ step
        residuals = self._y - mean - weights * change
        return _Fit(coefficients + step, link + change, residuals, weights, factor)

    def _loss(self, link: Floats) -> float:
        return float(np.logaddexp(0, (1 - 2 * self._y) * link).sum())

    def _gram(self, weights: Floats) -> Floats:
        gram = np.zeros((len(self._penalty),) * 2)
        for rows in self._blocks(weights):
            gram += rows.T @ rows
        return gram

    def _blocks(self, weights: Floats) -> Iterator[Floats]:
        """Yield the weighted rows of the basis, a dense block at a time."""
        for first in range(0, len(weights), _BLOCK_ROWS):
            rows = slice(first, first + _BLOCK_ROWS)
            yield self._basis.matrix[rows].toarray() * np.sqrt(weights[rows, None])


def _solve(factor: Any, right: Floats, used: Mask) -> Floats:
    """Solve for the used columns, and leave the others at 0."""
    from scipy.linalg import cho_solve

    solution = np.zeros(len(used))
    solution[used] = cho_solve(factor, right[used], check_finite=False)
    return solution
