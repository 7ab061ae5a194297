"""The out-of-bag error of each row, and how errors are compared."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..arrays import Floats, Mask
from ..design import Observations
from ..objectives import Objective
from ..records.fit import Estimate

#: Errors that differ by less than this, relative to the lower, are tied.
TIE = 1e-12

# The intermediate results for so many scores stay in the cache.
_SCORES_AT_ONCE = 1 << 15


class OutOfBag:
    """The rows that some family left out, and the error of predictions from those families.

    A row's out-of-bag prediction averages fewer families than the forest does, and is noisier.
    The gap between the means of its even and its odd families measures that noise, and the
    corrected error has it taken off.

    Parameters
    ----------
    objective : Objective
    training : Observations
    in_bag : ndarray of shape (families, n)
        The families whose predictions are at hand.
    n_families : int
        The size of the forest whose error is wanted.
    order : ndarray of int, optional
        The order in which to hold the rows.

    Attributes
    ----------
    rows : ndarray of uint32
    observed : Observations
        Those rows.
    excess : ndarray
        For each of them, the share of the gap's variance that the whole forest does not have.
    core : _core.OutOfBag
        Turns sums over the even and the odd families into a mean and a gap: (2, rows, scores).
    """

    def __init__(
        self,
        objective: Objective,
        training: Observations,
        in_bag: NDArray[np.uint8],
        n_families: int,
        order: NDArray[np.intp] | None = None,
    ) -> None:
        counts = np.array([(in_bag[half::2] == 0).sum(axis=0) for half in (0, 1)], float)
        order = np.arange(len(training)) if order is None else order
        self.rows = order[counts.sum(axis=0)[order] > 0].astype(np.uint32)
        self.objective, self.observed = objective, training.take(self.rows)
        counts = counts[:, self.rows]
        total = counts.sum(axis=0)
        self._has_both = counts.all(axis=0)
        self.excess = 1 / total - 1 / n_families
        # The gap is scaled to have the variance of one family's prediction; 0 without both halves.
        gap_weights = np.sqrt(counts.prod(axis=0) / total) / counts.clip(1)
        self.core = _core.OutOfBag(in_bag, self.rows, np.column_stack([1 / total, *gap_weights]))

    def level(self, mean: Floats, gap: Floats) -> Floats | None:
        """Return the objective's `level` for the whole forest, from scores without the offset."""
        noise = gap * np.sqrt(self.excess)[:, None]
        return self.objective.level(self.observed, self.observed.shifted(mean), noise)

    def errors(self, mean: Floats, gap: Floats, borrow: bool = False) -> tuple[Floats, Floats]:
        """Return each row's corrected and raw error, for scores without the offset.

        With `borrow`, a row that lacks a half is corrected by the noise of the other rows.
        """
        y, scores, both = self.observed.y, self.observed.shifted(mean), self._has_both
        raw, noise = np.empty(len(y)), np.empty(len(y))
        for first in range(0, len(y), size := max(_SCORES_AT_ONCE // scores.shape[1], 1)):
            rows = slice(first, first + size)
            raw[rows] = self.objective.row_loss(y[rows], scores[rows])
            noise[rows] = self.objective.noise(y[rows], scores[rows], gap[rows])
        if borrow and both.any() and not both.all():
            noise[~both] = self.objective.typical_noise(y[~both], scores[~both], gap[both])
        return raw - self.excess * noise, raw


def estimate_of(objective: Objective, observed: Observations, errors: Floats) -> Estimate | None:
    """Summarise the rows' errors, beside those of a constant."""
    if not len(observed):
        return None
    constant = observed.shifted(np.tile(objective.base_score(observed), (len(observed), 1)))
    constant_loss = float(observed.mean(objective.row_loss(observed.y, constant)))
    loss = max(float(observed.mean(errors)), 0.0)
    return Estimate(loss, observed.standard_error(errors), constant_loss)


def on_all_rows(scores: Floats, rows: NDArray[np.integer], n_rows: int) -> Floats:
    """Put the scores of some rows in their places, with NaN for the other rows."""
    result = np.full((n_rows, scores.shape[1]), np.nan)
    result[rows] = scores
    return result


def z_score(observed: Observations, values: Floats) -> float:
    """Return by how many standard errors the mean of the rows' values is above 0."""
    mean, spread = float(observed.mean(values)), observed.standard_error(values)
    return mean / spread if spread > 0 else math.copysign(math.inf, mean) if mean else 0


def tamed(values: Floats, share: float) -> Floats:
    """Limit the values to the size that this share of them does not exceed."""
    limit = np.quantile(np.abs(values), share)
    return np.asarray(values.clip(-limit, limit))


def contenders(errors: Floats) -> Mask:
    """Pass over errors that are unknown, and those that the correction has taken to 0.

    An error of 0 says more about the correction than about the model, unless all are.
    """
    for usable in (errors > 0, ~np.isnan(errors)):
        if usable.any():
            return usable
    return np.ones(len(errors), bool)


def lowest(errors: Sequence[float] | Floats) -> list[int]:
    """Return the places of the contenders that tie for the lowest error."""
    values = np.asarray(errors, float)
    usable = contenders(values)
    least = values[usable].min()
    return np.flatnonzero(usable & ~(values > least + TIE * abs(least))).tolist()
