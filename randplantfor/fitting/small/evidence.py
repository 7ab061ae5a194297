"""What the out-of-bag rows say about the coefficients of some components."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Mask
from ...records.fit import Fit
from ..parts import Part, PartValues
from ..refit import chunks

# A priori, the spread of the coefficients' common factor around 1, and of each around that.
_COMMON, _APART = 0.5, 0.25
# A spread so wide that it shrinks nothing.
_UNSHRUNK = 1000.0


def stake_of(fit: Fit) -> float:
    """Return the mean loss against which a gain is large or small.

    A share of it is that share of the error as it is reported, or of what the model explains if
    that is less. So a real effect is not small just because the outcome is noisy.
    """
    if fit.estimate is None:
        return 0
    loss, constant = fit.estimate.loss, fit.estimate.constant_loss
    return max(min(loss * fit.objective.error_power, constant - loss), 0)


@dataclass(frozen=True, eq=False)
class Evidence:
    """The loss as a quadratic in the coefficients, taken at the forest's out-of-bag scores.

    Over a constant, the coefficients `beta` gain ``2 beta'slopes - beta'gram beta``. The unit is
    such that an effect of `t` standard errors gains ``t**2``.

    Attributes
    ----------
    gram : ndarray of shape (parts, parts)
    slopes : ndarray of shape (parts,)
    dispersions : ndarray of shape (parts,)
        How many times that unit chance can give each part: at least 1, and more where the outcome
        is noisy, the weights are large or the rows are grouped.
    stake : float
        That of the forest, in the same unit.
    unit : float
        That unit, as a difference of the mean loss.
    exact : ndarray of bool, shape (parts,)
        The parts that are a single difference, such as a treatment's. Their shape owes nothing to
        the outcome, so their coefficients are fitted as in a regression, with no shrinkage.
    """

    gram: Floats
    slopes: Floats
    dispersions: Floats
    stake: float
    unit: float
    exact: Mask

    @classmethod
    def of(cls, source: PartValues, parts: Sequence[Part], exact: Mask) -> "Evidence":
        """Weigh these parts of a forest."""
        forest, oob, objective = source.forest, source.oob, source.objective
        assert oob is not None
        if forest.oob_scores is None or not len(oob.rows):
            nothing = np.zeros(len(parts))
            return cls(np.diag(nothing), nothing, np.ones(len(parts)), 0, 0, exact)
        observed, width = oob.observed, objective.width
        columns = [*(mean for mean, _ in source.out_of_bag(parts)), forest.oob_scores[oob.rows]]
        for j in np.flatnonzero(exact).tolist():
            columns[j] = next(source.in_sample([parts[j]]))[oob.rows]
        scores = observed.shifted(columns[-1])
        residuals, curvature = map(observed.weighted, objective.derivatives(observed.y, scores))
        unit = float(np.square(residuals).sum() / curvature.sum()) or 1.0
        residuals = residuals / unit

        def system_of(rows: slice) -> Floats:
            x = np.array([column[rows] for column in columns])
            return objective.newton_system(observed.take(rows), scores[rows], x) / unit

        pieces = chunks(slice(0, len(observed)), 4 * len(columns) * width)
        system = sum(source.run.map(system_of, pieces), np.zeros(()))
        # With the intercepts taken out, the forest's scores less the gradient are the target.
        means = np.linalg.pinv(system[:width, :width]) @ system[:width, width:]
        system = system[width:, width:] - system[width:, :width] @ means
        gram, slopes = system[:-2, :-1], system[-2, :-1] - system[-1, :-1]
        pulls = (np.einsum("nv,nv->n", column, residuals) for column in columns[:-1])
        if observed.groups is not None:
            pulls = (np.bincount(observed.units, by_row) for by_row in pulls)
        spreads = np.array([by_unit @ by_unit for by_unit in pulls])
        dispersions = np.maximum(spreads / gram.diagonal().clip(1e-9), 1)
        unit *= objective.loss_scale / 2 / len(observed)
        return cls(gram, slopes, dispersions, stake_of(forest) / unit, unit, exact)

    @property
    def missed(self) -> Floats:
        """What the sum of all parts would lose without each, if nothing were refitted."""
        return np.asarray(2 * (self.slopes - self.gram.sum(axis=1)) + self.gram.diagonal())

    def coefficients(self, kept: Mask, tied: Mask, fixed: Mask) -> Floats:
        """Return the most probable coefficients of the `kept` parts, and 0 for the others.

        Two parts that are `tied` get the same coefficient. A row's out-of-bag value leans away
        from its own outcome, which a negative coefficient would read back. So such a part is
        dropped, unless it is `fixed` in the model: then it stays as it was grown.
        """
        beta, is_free = kept.astype(float), kept.copy()
        while is_free.any():
            beta[is_free] = 1
            among = np.ix_(is_free, is_free)
            prior = (_COMMON**2 + _APART**2 * tied[among]) / self.dispersions[is_free].mean()
            prior += np.diag(_UNSHRUNK**2 * self.exact[is_free])
            surplus = (self.slopes - self.gram @ beta)[is_free]
            shift = np.linalg.solve(self.gram[among] @ prior + np.eye(len(prior)), surplus)
            beta[is_free] += (prior * shift).sum(axis=1)
            bounded = np.where(is_free & ~self.exact, beta, np.inf)
            if bounded.min() > 0:
                break
            worst = tied[bounded.argmin()]
            beta[worst], is_free[worst] = (worst & fixed).any(), False
        return beta
