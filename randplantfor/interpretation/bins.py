"""Sorts rows into the bins that `diagnose` compares."""

from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design import Training
from ..records.binning import quantile_edges
from .background import Labels
from .inputs import known
from .words import MISSING, value_texts

_BINS = 10
# A predictor with more values is binned. A factor's further levels, and its rare ones, share a bin.
_MOST_LEVELS = 30
_FEWEST_ROWS = 10


def bins_of(values: Floats, count: int, mass: Floats | None) -> Labels:
    """Return each value's bin, of about `count` of equal mass. A heavy tie has one to itself."""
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
    """Merge neighbouring bins into about `count` of equal mass, if there are clearly more."""
    shares = np.bincount(labels, mass)
    if np.count_nonzero(shares) <= count + 1:
        return labels
    return np.asarray((shares.cumsum() - shares / 2) / shares.sum() * count, np.intp)[labels]
