"""The training rows, checked and coded."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Floats, Mask, Offsets
from .design import Design, Rows
from .levels import order_levels
from .observations import Observations
from .predictors import given_places, recode


@dataclass(frozen=True, eq=False)
class Training(Observations):
    """The rows that a forest is grown on.

    Attributes
    ----------
    design : Design
    x : ndarray of shape (n, p)
        Read-only float64 in Fortran order. Factors are R's codes 1, 2, .., among them the missing
        level's. A missing number is NaN.
    kept : ndarray of bool, or None
        Which of the caller's rows these are, if some were left out for their weight of 0.
    unknown : ndarray of bool, shape (n, p), or None
        As in `Rows`. The rows of a fit have none.
    """

    design: Design
    x: Floats
    kept: Mask | None = field(default=None, metadata={"per_row": True})
    unknown: Mask | None = field(default=None, metadata={"per_row": True})

    @property
    def rows(self) -> Rows:
        """These as rows to predict, labelled by their positions in the caller's data."""
        index = pd.RangeIndex(len(self)) if self.kept is None else np.flatnonzero(self.kept)
        return Rows(self.x, self.unknown, pd.Index(index), self.offset)

    @property
    def keys(self) -> Offsets:
        """A hash of each row's predictors, outcome and offset."""
        keys = np.zeros(len(self), np.uint64)
        for column in (*self.x.T, self.y, *([] if self.offset is None else [self.offset])):
            # Rounded to float32, a value keeps its hash after a trip through a CSV file. Adding 0
            # turns -0 into 0, and every NaN becomes one arbitrary number.
            with np.errstate(over="ignore"):
                keys ^= np.nan_to_num(column.astype(np.float32) + 0, nan=-np.pi).view(np.uint32)
            keys *= np.uint64(0x9E3779B97F4A7C15)
            keys ^= keys >> np.uint64(29)
        return keys.view(np.int64)

    def subset(self, rows: ArrayLike) -> "Training":
        """Make a training set of some rows, with the levels ordered by those rows alone.

        Levels absent from them come last. The classes, the factors that keep their order and the
        values that count as seen stay those of all rows.

        Parameters
        ----------
        rows : array of int or bool
            Positions, which may repeat, or a mask.
        """
        rows = np.asarray(rows)
        if not (rows.any() if rows.dtype == bool else rows.size):
            raise ValueError("A subset needs at least one row.")
        positions = np.arange(len(self.y))[rows]
        x, chosen = self.x.T.take(positions, axis=1).T, self.take(positions)
        return Training(order_factors(self.design, x, chosen), x, **chosen.fields_of(Observations))


def order_factors(design: Design, x: Floats, by: Observations) -> Design:
    """Recode the factors of `x` in place `by` their outcomes, and return the new design."""
    predictors = list(design.predictors)
    n_classes = len(design.outcome.classes or ())
    kept = set(design.kept_order)
    for j, predictor in enumerate(predictors):
        if predictor.kind != "factor" or predictor.name in kept:
            continue
        given = given_places(predictor).take(x[:, j].astype(np.intp))
        order = order_levels(given, len(predictor.levels), by, n_classes)
        predictors[j] = recode(x[:, j], predictor, order)
    return replace(design, predictors=tuple(predictors))
