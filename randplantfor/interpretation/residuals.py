"""Outcomes against predictions, within bins of rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design import Training
from .background import Labels
from .scales import Scale

# In a bin of so many rows, the least variance is half of the usual one.
_FEWEST_ROWS = 10


@dataclass(frozen=True, eq=False)
class Totals:
    """Weighted sums for each bin that has rows. All but `bins` and `rows` are (bins, columns).

    `variance` is that of the sum of the residuals, and `slope` that of `expected` in the score.
    """

    bins: Labels
    rows: Labels
    exposure: Floats
    actual: Floats
    expected: Floats
    variance: Floats
    slope: Floats


class Residuals:
    """The outcomes and the predictions of some rows.

    Attributes
    ----------
    exposure : ndarray of shape (rows,)
        Each row's weight, times its exposure if an offset under a log link gives one.
    rates : ndarray of shape (rows, columns)
        The predicted means or probabilities, for one unit of that exposure.
    per_exposure : bool
        Whether an offset gives an exposure.
    """

    def __init__(self, scale: Scale, rows: Training, scores: Floats) -> None:
        objective, self._rows, self._classes = scale.model.objective, rows, scale.classes
        expected = Scale(scale.model, is_response=True)(scores)
        actual = (
            np.equal.outer(rows.y, np.arange(scale.width)) if scale.classes else rows.y[:, None]
        )
        slope, variance = objective.slope_and_variance(rows.y, scores)
        self._has_variance_law = variance is not None
        variance = np.ones(expected.shape) if variance is None else variance
        # Of two classes, only the second has a column.
        slope, variance = slope[:, -scale.width :], variance[:, -scale.width :]
        sizes = np.ones(len(rows))
        self.per_exposure = False
        if objective.is_multiplicative and rows.offset is not None:
            sizes, self.per_exposure = np.exp(rows.offset), True
        self.rates, self.exposure = expected / sizes[:, None], rows.weighted(sizes)
        self._expected, self._slope = rows.weighted(expected), rows.weighted(slope)
        self._residuals = rows.weighted(actual - expected)
        # A weight enters a variance squared. The dispersion makes the variances add up to the
        # squared residuals.
        variance = rows.weighted(rows.weighted(variance))
        self._variance = variance * (np.square(self._residuals).sum(axis=0) / variance.sum(axis=0))

    def totals(self, labels: Labels, column: int | None = None) -> Totals:
        """Add up the rows that have equal labels, in all columns or in one."""
        counts, chosen = np.bincount(labels), slice(None) if column is None else [column]
        bins = np.flatnonzero(counts)

        def sums(values: Floats, of: Labels = labels) -> Floats:
            return np.stack([np.bincount(of, part) for part in values.T], axis=1)

        by_unit, bin_of = self._residuals[:, chosen], labels
        if self._rows.groups is not None:
            places, pairs = pd.factorize(self._rows.units * len(counts) + labels)
            by_unit, bin_of = sums(by_unit, places), pairs % len(counts)
        # A bin's own residuals understate its noise if it has few rows, or none of a rare event.
        floor = sums(self._variance[:, chosen])
        if not self._has_variance_law:
            # The noise may really differ between the bins, so the floor fades as rows are added.
            floor *= (_FEWEST_ROWS / (_FEWEST_ROWS + counts))[:, None]
        expected = sums(self._expected[:, chosen])[bins]
        return Totals(
            bins=bins,
            rows=counts[bins],
            exposure=sums(self.exposure[:, None])[bins],
            actual=expected + sums(self._residuals[:, chosen])[bins],
            expected=expected,
            variance=np.maximum(sums(by_unit**2, bin_of), floor)[bins],
            slope=sums(self._slope[:, chosen])[bins],
        )

    def table(self, totals: Totals, names: Any = None, first: int = 0) -> pd.DataFrame:
        """Tabulate the means by bin, and with over two classes by class.

        `names` are those of the bins. The first column of `totals` is that of the class `first`.
        """
        width = totals.actual.shape[1]
        table: dict[str, Any] = {} if names is None else {"bin": np.tile(names[totals.bins], width)}
        if self._classes:
            table["class"] = np.repeat(self._classes[first : first + width], len(totals.bins))
        table["rows"] = np.tile(totals.rows, width)
        table["share"] = np.tile(totals.exposure[:, 0] / self.exposure.sum(), width)
        sums = {
            "actual": totals.actual,
            "expected": totals.expected,
            "se": np.sqrt(totals.variance),
        }
        return pd.DataFrame(table | {k: (v / totals.exposure).T.ravel() for k, v in sums.items()})


def leftover(totals: Totals, *factors: Labels) -> tuple[float, float]:
    """Test whether bins differ in their residuals, beyond a constant and the bins' `factors`.

    Return the standard deviation of the bins' differences on the scale of the scores, after taking
    out what noise explains, and the p-value of a chi-squared test.
    """
    from scipy.special import chdtrc

    x = np.hstack(
        [np.ones((len(totals.bins), 1)), *(np.equal.outer(f, np.unique(f)) for f in factors)]
    )
    statistic, squares, rank = 0.0, [], 0
    for column in range(totals.actual.shape[1]):
        slope, spread = totals.slope[:, column], np.sqrt(totals.variance[:, column])
        # A perfect fit has no noise, and nothing left.
        precision = np.divide(slope, spread, out=np.zeros(len(slope)), where=spread > 0)
        shifts = (totals.actual - totals.expected)[:, column] / slope
        coefficients, _, rank, _ = np.linalg.lstsq(
            x * precision[:, None], shifts * precision, rcond=None
        )
        left = shifts - x @ coefficients
        statistic += np.square(left * precision).sum()
        squares.append(np.average(left**2, weights=slope))
    # The residuals of all classes add up to 0, so one of their columns tells nothing new.
    n_free = max(1, len(squares) - 1)
    freedom = (len(x) - rank) * n_free
    statistic *= n_free / len(squares)
    if not freedom or not statistic:
        return 0.0, 1.0
    signal = max(0.0, 1 - freedom / statistic)
    return float(np.sqrt(signal * np.mean(squares))), float(chdtrc(freedom, statistic))
