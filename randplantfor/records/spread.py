"""How far outcomes lie from a model's predictions, from which prediction intervals follow."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Columns, Floats, Frozen
from ..objectives import Objective
from .box_sums import BoxSums

#: The shares of the outcomes that an interval can leave out on each side.
TAILS = np.r_[0.0005, 0.001, 0.0025, np.arange(1, 101) / 200]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Spread(Frozen):
    """The size of the out-of-bag residuals by row, and their quantiles in units of that size.

    Attributes
    ----------
    log_size : BoxSums
        The logarithm of a residual's mean size, but for a constant. Its predictors are the
        model's, and then the predicted mean.
    edges : ndarray
        The predicted means that divide the rows into bins.
    quantiles : ndarray of shape (bins, 2, tails)
        The lower and the upper one for each of `TAILS`. Infinite ones stand for the `limits`.
    limits : tuple of float
        The least and the most that the outcome can be.
    is_whole : bool
        Whether the outcome takes only whole numbers.
    overdispersion : float or None
        For counts, the variance beyond the mean, over the mean's square. Their residuals are the
        normal scores of that negative binomial distribution. Others are Pearson's.
    """

    log_size: BoxSums
    edges: Floats
    quantiles: Floats
    limits: tuple[float, float]
    is_whole: bool
    overdispersion: float | None

    def __post_init__(self) -> None:
        if not (
            self.edges.ndim == 1
            and self.quantiles.shape == (len(self.edges) + 1, 2, len(TAILS))
            and not np.isnan(self.quantiles).any()
            and self.log_size.weights.shape[1:] == (1,)
            and self.limits[0] <= self.limits[1]
            and (self.overdispersion is None or self.overdispersion > 0)
        ):
            raise ValueError("The spread of the residuals is inconsistent.")

    @property
    def used_columns(self) -> Columns:
        """The positions of the model's predictors on which the size depends."""
        sets = self.log_size.sets
        return tuple(np.unique(sets[(sets >= 0) & (sets < len(self.log_size.cuts) - 1)]).tolist())

    def interval(
        self, objective: Objective, x: Floats, mean: Floats, level: float, nthreads: int
    ) -> Floats:
        """Return the lower and upper ends for coded rows with these predicted means: (rows, 2)."""
        tail = TAILS.searchsorted((1 - level) / 2 + 1e-9) - 1
        size = np.exp(self.log_size.total(np.column_stack([x, mean]), nthreads=nthreads))
        residuals = size * self.quantiles[self.edges.searchsorted(mean), :, tail]
        mean = mean[:, None]
        if self.overdispersion is None:
            ends = mean + residuals * np.sqrt(objective.variance(mean))
        else:
            from scipy.stats import nbinom, norm

            shape = 1 / self.overdispersion
            ends = nbinom.ppf(norm.cdf(residuals), shape, shape / (shape + mean))
        ends = ends.clip(*self.limits)
        if self.is_whole:
            # The same whole numbers lie within. If there is none, these are the two nearest.
            ends = np.sort(np.column_stack([np.ceil(ends[:, 0]), np.floor(ends[:, 1])]))
        return np.asarray(ends + 0.0)
