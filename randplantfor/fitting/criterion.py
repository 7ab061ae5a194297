"""The out-of-bag error of each row, and how errors are tabulated and compared."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..arrays import Floats, Mask
from ..records.scores import Scores

#: Errors that differ by less than this, relative to the lower, are tied.
TIE = 1e-12


def row_errors(scores: Scores, y: Floats, predicted: Floats) -> Floats:
    """Return each row's squared error or log-loss. `predicted` is (.., rows, scores)."""
    if scores.are_log_odds:
        return -scores.log_probabilities(predicted)[..., np.arange(len(y)), y.astype(np.intp)]
    errors: Floats = np.square(scores.targets(y) - predicted).sum(axis=-1)
    return errors


class OutOfBag:
    """The rows that some family left out, and the error of predictions from those families.

    A row's out-of-bag prediction averages fewer families than the forest does, and is noisier.
    The gap between the means of its even and its odd families measures that noise, and the
    corrected error has it taken off.

    Parameters
    ----------
    scores : Scores
    y : ndarray of shape (n,)
    in_bag : ndarray of shape (families, n)
        The families whose predictions are at hand.
    n_families : int
        The size of the forest whose error is wanted.
    order : ndarray of int, optional
        The order in which to hold the rows.

    Attributes
    ----------
    core : _core.OutOfBag
        Turns sums over the even and the odd families into a mean and a gap: (2, rows, scores).
    """

    def __init__(
        self,
        scores: Scores,
        y: Floats,
        in_bag: NDArray[np.uint8],
        n_families: int,
        order: NDArray[np.intp] | None = None,
    ) -> None:
        counts = np.array([(in_bag[half::2] == 0).sum(axis=0) for half in (0, 1)], float)
        order = np.arange(len(y)) if order is None else order
        self.rows = order[counts.sum(axis=0)[order] > 0].astype(np.uint32)
        self.scores, self.y = scores, y[self.rows]
        counts = counts[:, self.rows]
        total = counts.sum(axis=0)
        self._has_both = counts.all(axis=0)
        self._excess = 1 / total - 1 / n_families
        # The gap is scaled to have the variance of one family's prediction; 0 without both halves.
        gap_weights = np.sqrt(counts.prod(axis=0) / total) / counts.clip(1)
        self.core = _core.OutOfBag(in_bag, self.rows, np.column_stack([1 / total, *gap_weights]))

    def errors(self, mean: Floats, gap: Floats, borrow: bool = False) -> tuple[Floats, Floats]:
        """Return each row's corrected and raw error.

        With `borrow`, a row that lacks a half is corrected by the noise of the other rows.
        """
        raw = row_errors(self.scores, self.y, mean)
        lacking = ~self._has_both
        borrow = borrow and bool(lacking.any()) and not lacking.all()
        if self.scores.are_log_odds:
            p = self.scores.probabilities(mean)[:, -gap.shape[1] :]
            noise = 0.5 * ((p * gap**2).sum(axis=1) - (p * gap).sum(axis=1) ** 2)
            if borrow:
                spread, p = gap.T @ gap / self._has_both.sum(), p[lacking]
                noise[lacking] = 0.5 * (p @ spread.diagonal() - (p @ spread * p).sum(axis=1))
        else:
            noise = np.square(gap).sum(axis=1)
            if borrow:
                noise[lacking] = noise[self._has_both].mean()
        return raw - self._excess * noise, raw


def mean_of(errors: Floats) -> float:
    """Return the mean, which is NaN for no rows."""
    return float(errors.mean()) if len(errors) else math.nan


def standard_error(values: Floats) -> float:
    """Return the standard error of the mean, taken as 0 for fewer than two values."""
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else 0.0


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


def criterion_of(scores: Scores) -> str | None:
    """Name a classifier's criterion."""
    return "logloss" if scores.are_log_odds else "brier" if scores.n_classes else None


def error_columns(
    scores: Scores, method: str, means: Floats, errors: Floats, suffix: str = ""
) -> dict[str, Floats]:
    """Name mean errors and their standard errors as R's tables do, with roots for regression."""
    if scores.are_log_odds or scores.n_classes > 2:
        return {f"{method}_loss{suffix}": means.clip(0), f"se_loss{suffix}": errors}
    return {f"{method}_rmse{suffix}": np.sqrt(means.clip(0)), f"se_mse{suffix}": errors}
