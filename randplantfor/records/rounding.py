"""Lets a value that misses a training value only by rounding predict as that value.

Cuts lie on training values, so 0.7 as a float32, which is a little less, would fall on the other
side. The cuts stay where they are, since users read them, and new rows are lifted onto them.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Frozen
from ..design import Design
from .box_sums import Cuts, locate

# The slack, as a share of the usual gap between training values.
_SHARE_OF_GAP = 1e-6
# The relative errors of a value that was written with 15 digits, or stored as a float32.
_DECIMAL_ERROR = 1e-14
_FLOAT32_ERROR = 2.0**-24
# From here on a float32 has no fraction.
_LARGEST_FLOAT32 = 2.0**23


@dataclass(frozen=True, eq=False)
class Rounding(Frozen):
    """How far below a cut a value still counts as equal to it.

    Attributes
    ----------
    slack : ndarray of shape (p,)
        What is allowed beyond the rounding of the cut itself, as for a computed value. It is a
        tiny share of the usual gap between training values, and 0 for a column that is exact.
    sharp : Cuts
        The cuts that allow nothing, because another training value is that close.
    """

    slack: Floats
    sharp: Cuts

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.slack.shape != (len(self.sharp),) or not np.isfinite(self.slack).all():
            raise ValueError("The rounding needs a finite slack for each predictor.")

    @classmethod
    def of(cls, design: Design, x: Floats, cuts: Cuts) -> "Rounding":
        """Allow these cuts, and any subset of them, as much as moves no training row of `x`."""
        slack, sharp = np.zeros(len(cuts)), [np.empty(0)] * len(cuts)
        for j, predictor in enumerate(design.predictors):
            finite = cuts[j][np.isfinite(cuts[j])]
            if predictor.kind != "number" or predictor.origin or not len(finite):
                continue
            values = np.sort(x[:, j])
            below = values[np.maximum(values.searchsorted(finite) - 1, 0)]
            half_gaps = finite / 2 - below / 2
            usual = np.median(np.where(np.isfinite(below), half_gaps, 0))
            slack[j] = 2 * _SHARE_OF_GAP * usual
            sharp[j] = finite[_reach(finite, slack[j]) >= half_gaps]
        return cls(slack, tuple(sharp))

    def thresholds(self, column: int, cuts: Floats) -> Floats:
        """Return the smallest value that counts as at or above each of a predictor's cuts."""
        lowered = np.array(cuts, np.float64)
        if self.slack[column] > 0:
            is_soft = np.isfinite(lowered) & ~np.isin(lowered, self.sharp[column])
            lowered[is_soft] -= _reach(lowered[is_soft], self.slack[column])
        return lowered


class Lift:
    """Raises the values between a threshold and its cut onto the cut."""

    def __init__(self, rounding: Rounding, cuts: Cuts) -> None:
        self._columns = [j for j in np.flatnonzero(rounding.slack).tolist() if len(cuts[j])]
        self._thresholds = tuple(rounding.thresholds(j, cuts[j]) for j in self._columns)
        floors = [np.r_[-np.inf, cuts[j]] for j in self._columns]
        self._floors = np.concatenate([*floors, []])
        self._starts = np.cumsum([0, *map(len, floors)])[:-1, None]

    def __call__(self, x: Floats) -> Floats:
        """Return the coded rows `x`, or if any value has to move a copy."""
        if not self._columns:
            return x
        values = x.T[self._columns]
        floors = self._floors.take(locate(self._thresholds, values.T) + self._starts)
        if (values < floors).any():
            x = x.copy(order="F")
            x.T[self._columns] = np.maximum(values, floors)
        return x


def _reach(cuts: Floats, slack: float) -> Floats:
    """Return how far rounding can take a value below each finite cut. Whole numbers are exact."""
    size = np.abs(cuts)
    has_fraction = cuts != np.rint(cuts)
    narrow = np.where(has_fraction & (size < _LARGEST_FLOAT32), cuts, 0)
    error = narrow - narrow.astype(np.float32)
    # A cut that is a float32 may itself have been rounded up.
    in_float32 = np.where(error == 0, np.abs(narrow), error).clip(0, _FLOAT32_ERROR * size)
    return np.asarray(in_float32 + _DECIMAL_ERROR * size * has_fraction + slack)
