"""The cells within which conditional importance permutes (Debeer and Strobl, 2020)."""

from itertools import combinations

import numpy as np

from ..arrays import Ints
from ..records.box_sums import OPEN, BoxSums
from .background import Labels, distinct_rows


def strata(trees: BoxSums, cells: Ints, threshold: float) -> dict[int, Labels | None]:
    """For each predictor of a family, label the rows that agree on its associated predictors.

    The result is None for a predictor that no permutation among such rows could change.
    """
    bins = _bins(trees, cells)
    partners: dict[int, list[int]] = {k: [] for k in bins}
    for j, k in combinations(bins, 2):
        if are_associated(bins[j], bins[k], threshold):
            partners[j].append(k)
            partners[k].append(j)
    result: dict[int, Labels | None] = {}
    for j, binned in bins.items():
        first, labels = distinct_rows(np.reshape([bins[k] for k in partners[j]], (-1, len(binned))))
        result[j] = labels if (binned != binned[first][labels]).any() else None
    return result


def are_associated(a: Labels, b: Labels, threshold: float) -> bool:
    """Whether 1 - p of Pearson's test exceeds the threshold, for labels without gaps."""
    from scipy.special import chdtr

    in_a, in_b = np.bincount(a), np.bincount(b)
    freedom = (len(in_a) - 1) * (len(in_b) - 1)
    if freedom == 0 or threshold == 0:
        return freedom > 0
    # This form of the statistic needs only the cells that hold rows.
    cells, counts = np.unique(a * len(in_b) + b, return_counts=True)
    margins = in_a[cells // len(in_b)] * in_b[cells % len(in_b)]
    statistic = len(a) * ((counts**2 / margins).sum() - 1)
    return bool(chdtr(freedom, max(statistic, 0)) > threshold)


def _bins(trees: BoxSums, cells: Ints) -> dict[int, Labels]:
    """Bin the rows at the family's split points, numbering only the bins that hold any."""
    assert trees.upper is not None
    sets = np.repeat(trees.sets, np.diff(trees.offsets), axis=0)
    bins = {}
    for k in np.unique(sets[sets >= 0]).tolist():
        edges = np.unique([trees.lower[sets == k], trees.upper[sets == k]])
        places = edges[edges < OPEN].searchsorted(cells[k], "right")
        bins[k] = np.unique(places, return_inverse=True)[1]
    return bins
