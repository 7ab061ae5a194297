"""Outcomes against predictions, within bins of rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design import Training
from ..records.binning import quantile_edges
from .background import Labels
from .inputs import known
from .scales import Scale
from .words import MISSING, value_texts

_BINS, _MOST_LEVELS, _FEWEST_ROWS = 10, 30, 10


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
    """

    def __init__(self, scale: Scale, rows: Training, scores: Floats) -> None:
        objective, self._rows, self._classes = scale.model.objective, rows, scale.classes
        expected = Scale(scale.model, is_response=True)(scores)
        actual = rows.y[:, None]
        if scale.classes:
            actual = np.equal.outer(rows.y, np.arange(scale.width))
        sizes, slope, variance = (
            np.ones(len(rows)),
            np.ones(expected.shape),
            np.ones(expected.shape),
        )
        if objective.n_classes:
            variance = (expected * (1 - expected)).clip(1e-6)
            slope = variance if objective.link == "logit" else slope
        elif objective.link == "log":
            slope, variance = expected, expected**2 / objective.derivatives(rows.y, scores)[1]
            sizes = sizes if rows.offset is None else np.exp(rows.offset)
        self.rates, self.exposure = expected / sizes[:, None], rows.weighted(sizes)
        self._residuals, variance = (
            rows.weighted(actual - expected),
            rows.weighted(rows.weighted(variance)),
        )
        self._variance = variance * (np.square(self._residuals).sum(axis=0) / variance.sum(axis=0))
        self._expected, self._slope = rows.weighted(expected), rows.weighted(slope)
        self._has_variance_law = objective.link != "identity" or objective.n_classes > 0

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
            floor *= (_FEWEST_ROWS / (_FEWEST_ROWS + counts))[:, None]
        expected, variance = (
            sums(self._expected[:, chosen]),
            np.maximum(sums(by_unit**2, bin_of), floor),
        )
        parts = [
            sums(self.exposure[:, None]),
            expected + sums(self._residuals[:, chosen]),
            expected,
            variance,
        ]
        return Totals(
            bins, counts[bins], *(part[bins] for part in [*parts, sums(self._slope[:, chosen])])
        )

    def table(self, totals: Totals, names: Any = None, first: int = 0) -> pd.DataFrame:
        """Tabulate means by bin, and with over two classes by class, from the `first`."""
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

    Return the standard deviation of the differences in the score, less that of noise, and p.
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
        coefficients, _, rank, _ = np.linalg.lstsq(x * precision[:, None], shifts * precision)
        left = shifts - x @ coefficients
        statistic += np.square(left * precision).sum()
        squares.append(np.average(left**2, weights=slope))
    freedom = (len(x) - rank) * max(1, len(squares) - 1)
    # The residuals of all classes add up to 0.
    statistic *= max(1, len(squares) - 1) / len(squares)
    if not freedom or not statistic:
        return 0.0, 1.0
    signal = max(0.0, 1 - freedom / statistic)
    return float(np.sqrt(signal * np.mean(squares))), float(chdtrc(freedom, statistic))


def bins_of(values: Floats, count: int, mass: Floats | None) -> Labels:
    """Number about `count` bins of equal mass, upwards. A heavy tie has one to itself."""
    edges, ties = quantile_edges(values, count, mass)
    # The smallest value joins the first bin, and so does the value that follows a tie.
    has_bin = np.isin(edges, ties) | np.isin(np.r_[edges[1:], np.nan], ties)
    has_bin |= ~np.r_[True, np.isin(edges[:-1], ties)]
    return edges[has_bin].searchsorted(values)


def bins_along(rows: Training, column: int) -> tuple[Labels, "pd.Index[str]"]:
    """Bin the rows by a predictor, in its order, and name the bins."""
    predictor, x, is_known = rows.design.predictors[column], rows.x[:, column], known(rows, column)
    has_value = is_known & ~np.isnan(x)
    values, labels = x[has_value], np.zeros(len(x), np.intp)
    if predictor.levels or len(pd.unique(values)) <= _MOST_LEVELS:
        codes, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        order, is_rare = predictor.decode(codes).argsort(), np.zeros(len(codes), bool)
        if predictor.levels:
            is_rare = counts < min(_FEWEST_ROWS, len(x) / 50)
            is_rare[np.argsort(-counts, kind="stable")[_MOST_LEVELS:]] = True
        order = order[~is_rare[order]]
        names = [*value_texts(predictor.decode(codes[order])), "(rare levels)"]
        numbers = np.full(len(codes), len(order))
        numbers[order] = np.arange(len(order))
        labels[has_value] = numbers[places]
    else:
        found = bins_of(values, _BINS, None if rows.mass is None else rows.mass[has_value])
        labels[has_value] = found = (np.bincount(found) > 0).cumsum()[found] - 1
        ends = pd.Series(values).groupby(found).agg(["min", "max"]).to_numpy()
        starts, texts = (np.array(value_texts(predictor.decode(end))) for end in ends.T)
        names = [a if a == b else f"{a} to {b}" for a, b in zip(starts, texts, strict=True)]
    labels[~has_value] = len(names) + ~is_known[~has_value]
    return labels, pd.Index([*names, MISSING, "(unseen)"], dtype=str)


def merged_into(labels: Labels, count: int, mass: Any = None) -> Labels:
    """Merge neighbouring bins into about `count` of equal mass, unless they are no more."""
    shares = np.bincount(labels, mass)
    if np.count_nonzero(shares) <= count + 1:
        return labels
    return np.asarray((shares.cumsum() - shares / 2) / shares.sum() * count, np.intp)[labels]
