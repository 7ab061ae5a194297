"""The score test of one direction against a ridge-penalised null model."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Columns, Floats, Mask
from ..ridge import Ridge, dense_blocks
from .basis import Basis

# How often the penalties are adapted to the held-out rows, by `Basis.relaxed`.
_RELAXATIONS = 3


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
        The loss that the direction saves, summed over the rows.
    """

    score: float
    terms: Floats
    variance: float
    freedom: float
    saved: float


class NullModels:
    """The models of one held-out outcome that each lack one candidate.

    `full` is the model on all of the `basis`, and `dispersion` the one that its penalties assume.
    `forest` holds the scores of the forest that found the candidates.
    """

    def __init__(self, basis: Basis, full: Ridge, dispersion: float, forest: Floats) -> None:
        self._basis, self._dispersion = basis, dispersion
        fit = full.fit()
        self._gram = full.gram(fit.scores)
        for _ in range(_RELAXATIONS):
            penalty = basis.relaxed(full.penalty / dispersion, fit.coefficients[:, 0])
            full = replace(full, penalty=dispersion * penalty)
            fit = full.fit(fit.coefficients, self._gram)
        self._full, self._coefficients = full, fit.coefficients
        self._unfitted = self._derivatives(forest)[0]
        self._inverse = fit.solve(np.eye(len(full.penalty)))
        curvature = self._derivatives(fit.scores)[1]
        self._weighted = full.matrix.multiply(np.sqrt(curvature)[:, None]).tocsr()
        # With the weighted basis W, the hat matrix H has 2 H - H H = W absorbed W'.
        absorbed = self._inverse + (self._inverse * full.penalty) @ self._inverse
        lost = [((rows @ absorbed) * rows).sum(axis=1) for _, rows in dense_blocks(self._weighted)]
        self._kept_by_full: Floats = 1 - np.concatenate(lost)

    def test(self, candidate: Columns, direction: Floats, least_noise: float) -> Evidence:
        """Correlate what the null model leaves of the direction with what it leaves of `y`."""
        used, full = self._basis.without(candidate), self._full
        null = replace(full, matrix=full.matrix[:, used], penalty=full.penalty[used])
        fit = null.fit(self._coefficients[used], self._gram[used][:, used])
        residuals, curvature = self._derivatives(fit.scores)

        def residualised(values: Floats) -> Floats:
            return np.asarray(
                values - null.matrix @ fit.solve(null.matrix.T @ (curvature * values))
            )

        new = residualised(direction) / self._dispersion
        # The score is new' (I - H) y, so these are the weights of the rows' noise in it.
        loads, kept = residualised(new), self.kept_noise(used)
        score, freedom = float(new @ residuals), float(kept.sum())
        noise = full.objective.dispersion(full.observed, fit.scores, freedom)
        # How an effect is divided between the candidate and a larger set depends on the rows that
        # purified them. To allow for that, the larger sets' fit is counted as further noise.
        above = null.matrix @ (fit.coefficients[:, 0] * self._basis.above(candidate)[used])
        # The splines can fit whole groups, and so hide their noise. With groups the errors are
        # therefore those of the forest, which has not seen these rows.
        errors = residuals / np.sqrt(kept) if full.observed.groups is None else self._unfitted
        return Evidence(
            score,
            loads * (errors + curvature * above),
            max(noise, least_noise * self._dispersion) * float(curvature @ loads**2),
            freedom,
            self._saved(fit.scores, new) if score > 0 else 0.0,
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
        penalised = self._full.penalty[:, None] * left
        right = 2 * self._inverse @ penalised + left - left @ (left.T @ penalised)
        regained = ((self._weighted @ left) * (self._weighted @ right)).sum(axis=1)
        kept: Floats = np.maximum(self._kept_by_full + regained, 1e-6)
        return kept

    def _derivatives(self, scores: Floats) -> list[Floats]:
        """Return the rows' weighted gradients and curvatures."""
        objective, observed = self._full.objective, self._full.observed
        return [observed.weighted(v[:, 0]) for v in objective.derivatives(observed.y, scores)]

    def _saved(self, scores: Floats, new: Floats) -> float:
        """Return the loss saved by the best step along `new`."""
        from scipy import sparse

        step = sparse.csr_array(new[:, None] / np.sqrt(np.mean(new**2)))
        penalty = np.array([self._dispersion / self._full.objective.most_variance])
        line = replace(self._full, base=scores, matrix=step, penalty=penalty)
        return line.loss(scores) - line.loss(line.fit().scores)
